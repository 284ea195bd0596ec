package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Walk yields each path of a layer once, clean and relative, after its folder
// and never through a link. Folders, links and whiteouts come first. A file's
// content can be read until visit returns. The root itself, devices, FIFOs,
// owners, extended attributes and setuid bits are left out.
func (s *Store) Walk(ctx context.Context, diffID string, visit func(Entry, io.Reader) error) error {
	layer, release, err := s.holdLayer(func(l Layer) bool { return l.DiffID == diffID })
	defer release()
	if err != nil {
		return err
	}
	file, err := s.open(layer.Blob)
	if err != nil {
		return err
	}
	defer file.Close()
	found, err := survey(ctx, file, maxBytes)
	if err != nil || found.diffID != diffID {
		file.Close()
		return s.damaged(ctx, layer.Blob, err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return found.walk(ctx, file, visit)
}

// damaged removes a blob that is not what its name says, so that a pull gets it anew. Otherwise it returns cause.
func (s *Store) damaged(ctx context.Context, digest string, cause error) error {
	file, err := s.open(digest)
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, &meter{ctx: ctx, from: file, limit: maxBytes})
	file.Close()
	if cause != nil && (err != nil || digestOf(sum) == digest) {
		return cause
	}
	os.Remove(s.path(digest))
	return errLost(digest)
}

func errLost(digest string) error {
	return api.Errorf(api.CodeInvalidImage, "the stored blob %.19s is damaged or gone", digest).Hintf("Pull or import the image again.")
}

// surveyed is what one reading of a layer tells.
type surveyed struct {
	*plan
	diffID string
	// arch is that of its first program, or "".
	arch string
	// cost is what it took of the limit.
	cost int64
}

// survey checks a whole layer, which may be compressed.
func survey(ctx context.Context, packed io.Reader, limit int64) (surveyed, error) {
	found := surveyed{plan: newPlan(limit)}
	content, done, err := unpack(ctx, packed, limit)
	if err != nil {
		return found, err
	}
	defer done()
	sum := sha256.New()
	archive := tar.NewReader(io.TeeReader(content, sum))
	for index := 0; ; index++ {
		h, err := next(archive)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = found.add(index, h)
		}
		if err != nil {
			return found, unreadable(err)
		}
		if found.arch == "" && h.Typeflag == tar.TypeReg && slices.Contains([]string{"/bin", "/usr/bin"}, path.Dir("/"+h.Name)) {
			found.arch = archOf(archive)
		}
	}
	_, err = io.Copy(sum, content)
	found.diffID, found.cost = digestOf(sum), max(found.bytes, content.read)
	return found, unreadable(err)
}

// next leaves names to our own checks, whatever GODEBUG says.
func next(archive *tar.Reader) (*tar.Header, error) {
	h, err := archive.Next()
	if errors.Is(err, tar.ErrInsecurePath) {
		err = nil
	}
	return h, err
}

// archOf reads the machine from a little-endian ELF header.
func archOf(program io.Reader) string {
	var head [20]byte
	if _, err := io.ReadFull(program, head[:]); err != nil || string(head[:4]) != "\x7fELF" {
		return ""
	}
	return map[uint16]string{3: "386", 21: "ppc64le", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}[binary.LittleEndian.Uint16(head[18:])]
}

// walk reads again the tar that the plan was made from.
func (p *plan) walk(ctx context.Context, packed io.Reader, visit func(Entry, io.Reader) error) error {
	files := map[int][]*node{}
	if err := walkFolder(p.root, files, visit); err != nil {
		return err
	}
	content, done, err := unpack(ctx, packed, p.limit)
	if err != nil {
		return err
	}
	defer done()
	archive := tar.NewReader(content)
	for index := 0; len(files) > 0; index++ {
		if _, err := next(archive); err != nil {
			return unreadable(err)
		}
		for i, n := range files[index] {
			entry, content := n.Entry, io.Reader(archive)
			if i > 0 {
				entry.SameAs, content = files[index][0].Path, strings.NewReader("")
			}
			if err := visit(entry, content); err != nil {
				return err
			}
		}
		delete(files, index)
	}
	return nil
}

// walkFolder sets the files aside, by the header that has their content.
func walkFolder(dir *node, files map[int][]*node, visit func(Entry, io.Reader) error) error {
	for _, name := range slices.Sorted(maps.Keys(dir.children)) {
		n := dir.children[name]
		if n.Kind == tree.File {
			files[n.source] = append(files[n.source], n)
		} else if n.Kind != tree.Special {
			if err := visit(n.Entry, strings.NewReader("")); err != nil {
				return err
			}
			if err := walkFolder(n, files, visit); err != nil {
				return err
			}
		}
	}
	return nil
}
