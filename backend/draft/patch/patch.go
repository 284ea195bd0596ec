// Package patch writes the changes to a file as a patch that `git apply` takes.
//
// Paths are slash-separated, relative, and arbitrary bytes. Content is not
// trusted: memory and time are bounded whatever it holds.
package patch

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const (
	modeFile       = 0o100644
	modeExecutable = 0o100755
	modeLink       = 0o120000
)

// Side is a file before or after a change. A nil *Side is an absent file.
type Side struct {
	// Mode is git's mode: 0o100644, 0o100755, or 0o120000 for a link.
	Mode uint32
	// Size is the length of the content. Content of another length is an error.
	Size int64
	// Open returns the content, which for a link is its target. It is called
	// twice for a file over 8 MiB.
	Open func() (io.ReadCloser, error)
}

// SideOf returns nil for what a patch cannot hold. Open reads a file.
func SideOf(e tree.Entry, open func() (io.ReadCloser, error)) *Side {
	switch {
	case e.Kind == tree.Link:
		return &Side{modeLink, int64(len(e.Target)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(e.Target)), nil }}
	case e.Kind != tree.File:
		return nil
	case e.Perm&0o100 != 0:
		return &Side{modeExecutable, e.Size, open}
	}
	return &Side{modeFile, e.Size, open}
}

// Stat sums up a patch. A binary one has no lines.
type Stat struct {
	Added, Deleted int
	Binary         bool
}

// Write writes the patch that turns before into after, or nothing if they are
// equal. Binary files, and all files over 8 MiB, get a binary patch. After an
// error, what was written is not a whole patch.
func Write(w io.Writer, path string, before, after *Side) error {
	return write(w, path, before, after, sha1.New)
}

// WriteSHA256 is [Write] for a repository that names its objects by SHA-256,
// where git takes a binary patch only with such names.
func WriteSHA256(w io.Writer, path string, before, after *Side) error {
	return write(w, path, before, after, sha256.New)
}

// Count returns the lines that the patch from [Write] adds and deletes.
func Count(before, after *Side) (Stat, error) {
	changes, err := load(before, after, sha1.New)
	if err != nil {
		return Stat{}, err
	}
	var stat Stat
	for _, c := range changes {
		switch {
		case c.sameContent():
		case c.binary():
			return Stat{Binary: true}, nil
		default:
			for _, e := range diff(splitLines(c.before.data), splitLines(c.after.data)) {
				stat.Deleted += e.oldEnd - e.oldStart
				stat.Added += e.newEnd - e.newStart
			}
		}
	}
	return stat, nil
}

// change is one "diff --git" section.
type change struct{ before, after blob }

func (c change) sameContent() bool { return bytes.Equal(c.before.id, c.after.id) }
func (c change) binary() bool      { return c.before.binary || c.after.binary }

func load(before, after *Side, newHash func() hash.Hash) ([]change, error) {
	a, err := loadBlob(before, newHash)
	if err != nil {
		return nil, err
	}
	b, err := loadBlob(after, newHash)
	if err != nil {
		return nil, err
	}
	if before != nil && after != nil && (a.Mode == modeLink) != (b.Mode == modeLink) {
		// A patch cannot turn a file into a link, or back, in one step.
		none := absentBlob(newHash)
		return []change{{a, none}, {none, b}}, nil
	}
	if c := (change{a, b}); a.Mode != b.Mode || !c.sameContent() {
		return []change{c}, nil
	}
	return nil, nil
}

func write(w io.Writer, path string, before, after *Side, newHash func() hash.Hash) error {
	if err := checkPath(path); err != nil {
		return err
	}
	changes, err := load(before, after, newHash)
	if err != nil {
		return inFile(path, err)
	}
	// The buffer keeps the first write error for Flush to return.
	out := bufio.NewWriter(w)
	for _, c := range changes {
		if err := c.write(out, path); err != nil {
			return inFile(path, err)
		}
	}
	return out.Flush()
}

func (c change) write(w *bufio.Writer, path string) error {
	oldName, newName := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(w, "diff --git %s %s\n", oldName, newName)
	var mode string
	switch {
	case c.before.Mode == 0:
		fmt.Fprintf(w, "new file mode %o\n", c.after.Mode)
		oldName = "/dev/null"
	case c.after.Mode == 0:
		fmt.Fprintf(w, "deleted file mode %o\n", c.before.Mode)
		newName = "/dev/null"
	case c.before.Mode != c.after.Mode:
		fmt.Fprintf(w, "old mode %o\nnew mode %o\n", c.before.Mode, c.after.Mode)
	default:
		mode = fmt.Sprintf(" %o", c.after.Mode)
	}
	if c.sameContent() {
		return nil
	}
	fmt.Fprintf(w, "index %x..%x%s\n", c.before.id, c.after.id, mode)
	if c.binary() {
		fmt.Fprint(w, "GIT binary patch\n")
		if err := writeLiteral(w, c.after); err != nil {
			return err
		}
		return writeLiteral(w, c.before) // for `git apply --reverse`
	}
	if cmp.Or(c.before.Size, c.after.Size) > 0 {
		fmt.Fprintf(w, "--- %s\n+++ %s\n", label(oldName), label(newName))
		writeHunks(w, splitLines(c.before.data), splitLines(c.after.data))
	}
	return nil
}

func checkPath(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") {
			return api.Errorf(api.CodeInvalidProject, "a patch cannot name the path %q", path).
				Hintf(`Give a path relative to the project, with no empty, "." or ".." component.`)
		}
	}
	return nil
}

// inFile names the file in err, and keeps a user's error what it is.
func inFile(path string, err error) error {
	if e, ok := err.(*api.Error); ok { //nolint:errorlint // A wrapped one has more to say, and is wrapped again.
		named := *e
		named.Detail = fmt.Sprintf("%q: %s", path, e.Detail)
		return &named
	}
	return fmt.Errorf("%q: %w", path, err)
}

// label ends a name that holds a space with a tab, to mark where it stops.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote writes name as a C string if it holds anything but plain ASCII.
func quote(name string) string {
	var out []byte
	for _, b := range []byte(name) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b); i >= 0 {
			out = append(out, '\\', `abtnvfr"\`[i])
		} else if b < ' ' || b > '~' {
			out = fmt.Appendf(out, `\%03o`, b)
		} else {
			out = append(out, b)
		}
	}
	// Git leaves a folder that ends in a space unquoted, and then cannot read its own header.
	if len(out) == len(name) && !strings.Contains(name, " /") {
		return name
	}
	return `"` + string(out) + `"`
}
