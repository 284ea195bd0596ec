//go:build linux

package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	block = 4096
	// alignFrom is the size from which a file starts on a block, so that it can be a reflink.
	alignFrom = 32 << 10
	// chunk is how much is copied between two looks at the deadline.
	chunk = 64 << 20
	// maxOpenPacks bounds the descriptors that one call holds.
	maxOpenPacks = 64
)

type buffer [128 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// packID names a pack among all sandboxes, since forks share them. Zero is none.
type packID uint64

func (id packID) name() string { return fmt.Sprintf("%016x%s", uint64(id), packSuffix) }

// packs reads a store's packs during one call, and writes at most one.
type packs struct {
	dir  string
	open map[packID]*os.File
	room

	id   packID
	file *os.File
	// end is the new pack's length, and copied that less its padding.
	end, copied int64
}

func (s *Store) packs(floor int64) *packs {
	return &packs{dir: s.dir.Snapshots(), open: map[packID]*os.File{}, room: room{dir: string(s.dir), floor: floor}}
}

func (p *packs) close() {
	p.closeOld()
	_ = p.file.Close()
}

func (p *packs) closeOld() {
	for _, file := range p.open {
		_ = file.Close()
	}
	clear(p.open)
}

// get returns a pack that stays open until the next get.
func (p *packs) get(id packID) (*os.File, error) {
	if file := p.open[id]; file != nil {
		return file, nil
	}
	if len(p.open) == maxOpenPacks {
		p.closeOld()
	}
	file, err := layer.Open(unix.AT_FDCWD, filepath.Join(p.dir, id.name()), unix.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errDamaged
	} else if err == nil {
		p.open[id] = file
	}
	return file, err
}

// add copies a file into the new pack. It fails with io.ErrUnexpectedEOF if that has shrunk.
func (p *packs) add(n *node, file *os.File, alive func() error) (err error) {
	n.Pack, n.Offset = 0, 0
	if n.Data, err = dataOf(file, n.Size); err != nil || len(n.Data) == 0 {
		return err
	}
	size := n.stored().To
	if err := p.claim(size); err != nil {
		return err
	}
	if p.file == nil {
		p.id = packID(rand.Uint64() | 1)
		if p.file, err = os.OpenFile(filepath.Join(p.dir, p.id.name()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
	}
	if size >= alignFrom {
		p.end = roundUp(p.end)
	}
	n.Pack, n.Offset = p.id, p.end
	p.end, p.copied = p.end+size, p.copied+size
	at := n.Offset
	for _, data := range n.Data {
		for from := data.From; from < data.To; from += chunk {
			size := min(chunk, data.To-from)
			if err := errors.Join(alive(), copyRange(p.file, at, file, from, size)); err != nil {
				return err
			}
			at += size
		}
	}
	return nil
}

// extract writes the content of n to an empty file.
func (p *packs) extract(n *node, file *os.File) error {
	at, end := n.Offset, int64(0)
	if err := p.claim(n.stored().To - at); err != nil {
		return err
	}
	for _, data := range n.Data {
		pack, err := p.get(n.Pack)
		if err == nil {
			err = copyRange(file, data.From, pack, at, data.To-data.From)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errDamaged
		} else if err != nil {
			return err
		}
		at, end = at+data.To-data.From, data.To
	}
	if end < n.Size {
		return file.Truncate(n.Size)
	}
	return nil
}

// holds reports whether file, of the size of n, has its content.
func (p *packs) holds(n *node, file *os.File, alive func() error) bool {
	data, err := dataOf(file, n.Size)
	if err != nil {
		return false
	}
	ours, theirs := buffers.Get().(*buffer), buffers.Get().(*buffer)
	defer buffers.Put(ours)
	defer buffers.Put(theirs)
	stored := content{p, n}
	for _, s := range merged(append(data, n.Data...)) {
		for at := s.From; at < s.To; at += int64(len(ours)) {
			size := min(int64(len(ours)), s.To-at)
			_, errOurs := stored.ReadAt(ours[:size], at)
			_, errTheirs := file.ReadAt(theirs[:size], at)
			if errOurs != nil || errTheirs != nil || alive() != nil || !bytes.Equal(ours[:size], theirs[:size]) {
				return false
			}
		}
	}
	return true
}

// content reads a stored file, up to its size.
type content struct {
	*packs
	*node
}

func (c content) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	at := c.Offset
	for _, data := range c.Data {
		if from, to := max(data.From, offset), min(data.To, offset+int64(len(p))); from < to {
			pack, err := c.get(c.Pack)
			if err == nil {
				_, err = pack.ReadAt(p[from-offset:to-offset], at+from-data.From)
			}
			if errors.Is(err, io.EOF) {
				return 0, errDamaged
			} else if err != nil {
				return 0, err
			}
		}
		at += data.To - data.From
	}
	return len(p), nil
}

// maxHoles bounds what one file adds to a manifest. Further holes are stored as zeros.
const maxHoles = 1024

// dataOf lists what is no hole in the first size bytes of a file. Seeking also
// waits for a write under way, which has set the file's times already.
func dataOf(file *os.File, size int64) (data []span, _ error) {
	for at := int64(0); at < size; {
		from, err := unix.Seek(layer.FD(file), at, unix.SEEK_DATA)
		if at = size; err == nil && len(data) < maxHoles {
			at, err = unix.Seek(layer.FD(file), from, unix.SEEK_HOLE)
		}
		if errors.Is(err, unix.ENXIO) || from >= size {
			break
		} else if err != nil {
			return nil, err
		}
		at = min(max(at, from+1), size)
		data = append(data, span{From: from, To: at})
	}
	return data, nil
}

func copyRange(to *os.File, toOffset int64, from *os.File, offset, size int64) error {
	for size > 0 {
		n, err := unix.CopyFileRange(layer.FD(from), &offset, layer.FD(to), &toOffset, int(min(size, 1<<30)), 0)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EXDEV), errors.Is(err, unix.EINVAL), errors.Is(err, errors.ErrUnsupported):
			if _, err = io.CopyN(io.NewOffsetWriter(to, toOffset), io.NewSectionReader(from, offset, size), size); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			}
			return err
		case err != nil:
			return err
		case n == 0:
			return io.ErrUnexpectedEOF
		default:
			size -= int64(n)
		}
	}
	return nil
}

func roundUp(n int64) int64 { return (n + block - 1) &^ (block - 1) }

// room keeps a copy from taking the disk below a floor of free space.
type room struct {
	dir   string
	floor int64
	// unchecked is what was claimed since the last look.
	unchecked int64
}

// slack is not checked, so that a few edits can be saved from a disk that is nearly full.
const slack = 1 << 20

func (r *room) claim(size int64) error {
	if r.unchecked += size; r.unchecked <= slack {
		return nil
	}
	r.unchecked = 0
	var disk unix.Statfs_t
	if err := unix.Statfs(r.dir, &disk); err != nil || int64(disk.Bavail)*disk.Bsize-size >= r.floor {
		return err
	}
	return wire.Errorf("disk_full", "the copy would leave the machine's disk with less than %s", wire.Size(r.floor)).Hintf(freeHint)
}
