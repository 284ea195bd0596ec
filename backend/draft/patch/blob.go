package patch

import (
	"bytes"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// maxTextSize is the most that is held in memory and compared by line.
	maxTextSize = 8 << 20
	// sniffSize is how far git looks for the NUL that makes a file binary.
	sniffSize = 8000
)

// IsText reports whether content is compared and merged by line.
func IsText(content []byte) bool {
	return len(content) <= maxTextSize && bytes.IndexByte(content[:min(len(content), sniffSize)], 0) < 0
}

// blob is a side that has been read once. An absent one has mode 0.
type blob struct {
	Side
	newHash func() hash.Hash
	id      []byte // git's object name; zeros if absent
	data    []byte // the content, unless it is over maxTextSize
	binary  bool
}

func absentBlob(newHash func() hash.Hash) blob { return blob{id: make([]byte, newHash().Size())} }

func loadBlob(s *Side, newHash func() hash.Hash) (b blob, err error) {
	if s == nil {
		return absentBlob(newHash), nil
	}
	if s.Size < 0 || s.Mode != modeFile && s.Mode != modeExecutable && s.Mode != modeLink {
		return b, api.Errorf(api.CodeInvalidProject, "a patch cannot hold a file of mode %o and size %d", s.Mode, s.Size).
			Hintf("Leave out all but regular files and links.")
	}
	b = blob{Side: *s, newHash: newHash, binary: true}
	if s.Size > maxTextSize {
		b.id, err = b.read(io.Discard)
		return b, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, s.Size))
	b.id, err = b.read(buf)
	b.data = buf.Bytes()
	b.binary = !IsText(b.data)
	return b, err
}

// read copies the content to w and returns its object name.
func (b blob) read(w io.Writer) ([]byte, error) {
	r, err := b.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	h := b.newHash()
	fmt.Fprintf(h, "blob %d\x00", b.Size)
	n, err := io.Copy(io.MultiWriter(w, h), io.LimitReader(r, b.Size))
	if err != nil {
		return nil, err
	}
	if n < b.Size {
		return nil, changed("it is shorter than %d bytes", b.Size)
	}
	// Only asking for one more byte shows that there is none.
	switch _, err := io.ReadFull(r, make([]byte, 1)); {
	case err == nil:
		return nil, changed("it is longer than %d bytes", b.Size)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return h.Sum(nil), nil
}

// copyTo writes the content, which it reads again if it was too large to keep.
func (b blob) copyTo(w io.Writer) error {
	if b.Size <= maxTextSize {
		_, err := w.Write(b.data)
		return err
	}
	id, err := b.read(w)
	if err == nil && !bytes.Equal(id, b.id) {
		return changed("its content differs from the first reading")
	}
	return err
}

func changed(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidProject, "the file changed while it was read: "+format, args...).
		Hintf("Try again when nothing is writing to it.")
}
