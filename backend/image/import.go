package image

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// The files by which an archive holds an image, and is not a root itself.
const (
	layoutFile = "oci-layout"
	indexFile  = "index.json"
	savedFile  = "manifest.json"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Import takes a tar of a root file system, a `docker save` file or an OCI
// layout, and tells them apart by content. Size is 0 where it is not known.
func (s *Store) Import(ctx context.Context, name string, content io.Reader, size int64) (Image, error) {
	_, name, err := parseTag(name)
	if err != nil {
		return Image{}, err
	}
	if size > maxBytes {
		return Image{}, errTooLarge("the archive is over %d GiB", maxBytes>>30)
	}
	j, err := s.begin(ctx, name, "import")
	if err != nil {
		return Image{}, err
	}
	defer j.end()
	j.total.Store(max(size, 0))
	received, err := j.spool(false, copying(j.counted(content)))
	if err != nil {
		return Image{}, unreadable(err)
	}
	allowance := growth(received.size)
	b, err := j.openBundle(received, allowance)
	if err != nil {
		return Image{}, unreadable(err)
	}
	if b == nil {
		layer, err := j.putLayer(received.content(), allowance)
		if err != nil {
			return Image{}, err
		}
		config := v1.ConfigFile{OS: "linux", Config: v1.Config{Env: []string{defaultPath}}}
		return j.admitOnTop(candidate{source: SourceImport, allowance: allowance}, config, layer)
	}
	c, err := b.take(j, allowance)
	if err != nil {
		return Image{}, unreadable(err)
	}
	c.allowance = allowance
	return j.admit(c)
}

// putLayer keeps a tar's compression where OCI knows it.
func (j *job) putLayer(packed *io.SectionReader, limit int64) (v1.Descriptor, error) {
	if kind := packingAt(packed); kind == gzipped || kind == zstandard {
		return j.put("", copying(&meter{ctx: j.ctx, from: packed, limit: maxBytes}))
	}
	content, done, err := unpack(j.ctx, packed, limit)
	if err != nil {
		return v1.Descriptor{}, err
	}
	defer done()
	layer, err := j.putTar(content)
	return layer, unreadable(err)
}

// A bundle is a tar that holds an image's files.
type bundle struct {
	tar     io.ReaderAt
	members map[string]member
	// top is the folder that they lie in, where the layout's own name was packed too.
	top string
}

type member struct {
	offset, size int64
	// link is the path of another member.
	link string
}

func memberName(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }

// openBundle returns nil for a root file system.
func (j *job) openBundle(received *scratchFile, limit int64) (*bundle, error) {
	content, done, err := unpack(j.ctx, received.content(), limit)
	if err != nil {
		return nil, err
	}
	defer done()
	b := &bundle{tar: received.content(), members: map[string]member{}}
	for archive, count := tar.NewReader(content), 0; ; count++ {
		h, err := next(archive)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		name := memberName(h.Name)
		if first, _, _ := strings.Cut(name, "/"); count >= maxMembers || slices.Contains([]string{"bin", "etc", "lib", "sbin", "usr", "var"}, first) {
			return nil, nil
		}
		if h.Size > limit {
			return nil, errBomb()
		}
		switch h.Typeflag {
		case tar.TypeReg:
			b.members[name] = member{offset: content.read, size: h.Size}
		case tar.TypeSymlink:
			b.members[name] = member{link: memberName(path.Dir(name) + "/" + h.Linkname)}
		case tar.TypeLink:
			b.members[name] = member{link: memberName(h.Linkname)}
		}
		if path.Base(name) == layoutFile && strings.Count(name, "/") == 1 && b.top == "" {
			b.top = path.Dir(name)
		}
	}
	if _, atRoot := b.members[layoutFile]; atRoot {
		b.top = ""
	}
	if !b.has(layoutFile) && !b.has(savedFile) {
		return nil, nil
	}
	if packingAt(b.tar) != plain {
		again, done, err := unpack(j.ctx, received.content(), limit)
		if err != nil {
			return nil, err
		}
		defer done()
		unpacked, err := j.spool(false, copying(again))
		if err != nil {
			return nil, err
		}
		b.tar = unpacked.content()
	}
	return b, nil
}

func (b *bundle) has(name string) bool {
	_, err := b.open(name)
	return err == nil
}

// open finds only members, so no name or link can lead to a file of the host.
func (b *bundle) open(name string) (*io.SectionReader, error) {
	at := memberName(b.top + "/" + name)
	for range maxHops {
		m, ok := b.members[at]
		if !ok {
			break
		}
		if at = m.link; at == "" {
			return io.NewSectionReader(b.tar, m.offset, m.size), nil
		}
	}
	return nil, errInvalid("the archive lacks its file %.200q", name)
}

func (b *bundle) read(name string) ([]byte, error) {
	content, err := b.open(name)
	if err != nil {
		return nil, err
	}
	if content.Size() > maxDocument {
		return nil, errTooLarge("the archive's %.200q is over %d MiB", name, maxDocument>>20)
	}
	return io.ReadAll(content)
}

func (b *bundle) decode(name string, into any) error {
	raw, err := b.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(raw), "\ufeff")), into); err != nil {
		return errInvalid("the archive's %s is not valid: %.200v", name, err)
	}
	return nil
}
