package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const byteOrderMark = "\xef\xbb\xbf"

var (
	errNotRegular = errors.New("it is not a regular file")
	errTooLarge   = errors.New("it is larger than the limit")
)

// readFile reads the regular file name beneath dir. The file itself must not
// be a link, and links on the way to it must stay beneath dir.
func readFile(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name = filepath.FromSlash(name)
	// Look first: opening a device can have effects.
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	f, err := root.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readRegular(f, limit)
}

func readRegular(f *os.File, limit int64) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%w of %d KiB", errTooLarge, limit>>10)
	}
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(f, info.Size()))
	return buf.Bytes(), err
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause drops the operation and path from err, for messages that name the file themselves.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func unreadable(dir, name string, err error) error {
	hint := "Make it readable by you, with no link on the way that leaves the repository."
	switch {
	case errors.Is(err, errNotRegular):
		hint = "Replace it with a regular file; links are not followed."
	case errors.Is(err, errTooLarge):
		hint = "Make the file smaller."
	}
	return api.Errorf(api.CodeInvalidProject, "cannot read %q: %v", filepath.Join(dir, name), cause(err)).Hintf("%s", hint)
}
