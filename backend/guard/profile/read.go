package profile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxFileSize = 256 << 10

// readFile returns the content of a regular file, following links.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return readKnown(path, info)
}

// readKnown returns the content of path, provided that it is still the regular
// file that info describes.
func readKnown(path string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, api.Errorf(api.CodeInvalidProfile, "%s is not a regular file", path).Hintf("use a plain file, not a folder, pipe or device")
	}
	// Were it swapped for a FIFO just now, a blocking open would wait for ever.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = f.Close() }()
	opened, err := f.Stat()
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !os.SameFile(info, opened) || !opened.Mode().IsRegular() {
		return nil, api.Errorf(api.CodeInvalidProfile, "%s was replaced while it was being read", path).Hintf("try again")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxFileSize {
		return nil, api.Errorf(api.CodeInvalidProfile, "%s is larger than %d KiB", path, maxFileSize>>10).Hintf("check that it is the right file, or shorten it")
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return api.Errorf(api.CodeNotFound, "%s does not exist", path).Hintf("check the path")
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return api.Errorf(api.CodeInvalidProfile, "cannot read %s: %v", path, err).Hintf("check the path and its permissions")
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns data as UTF-8 with plain newlines and no byte-order mark.
// If it is not text, badLine is the first line that shows so.
func decodeText(data []byte) (text string, badLine int) {
	if order, ok := utf16Order(data); ok {
		decoded, err := encoding.UTF16(order, encoding.UseBOM).NewDecoder().Bytes(data)
		if err != nil {
			return "", 1
		}
		data = decoded
	}
	text = newlines.Replace(strings.TrimLeft(string(data), "\ufeff"))
	bad := strings.IndexFunc(text, func(r rune) bool {
		return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t'
	})
	if bad >= 0 {
		return "", 1 + strings.Count(text[:bad], "\n")
	}
	return text, 0
}

// utf16Order recognises UTF-16 by its mark or, as the first character of a
// profile is ASCII, by the zero in its first two bytes.
func utf16Order(data []byte) (encoding.Endianness, bool) {
	switch {
	case len(data) < 2:
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return encoding.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return encoding.BigEndian, true
	}
	return encoding.BigEndian, false
}
