//go:build linux

package layerstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Writer makes one layer. It works on bare descriptors, since an os.File for
// each of many small files costs more than their content.
type Writer struct {
	store   *Store
	id      string
	scratch string
	root    *os.File
	// parent is the folder that was last written to.
	parent     *os.File
	parentPath string
	// file is the one whose pieces are coming, or -1, and end is how far it is written.
	file int
	end  int64
	// folders get their times last, since each entry changes those.
	folders []tree.Entry
	// source is the folder to clone from, or nil.
	source *os.File
}

// Create starts a layer. The caller closes the writer.
func (s *Store) Create(id string, perm fs.FileMode) (*Writer, error) {
	scratch, err := s.scratch()
	if err != nil {
		return nil, err
	}
	w := &Writer{store: s, id: id, scratch: scratch, file: -1}
	files := filepath.Join(scratch, filesDir)
	if err = s.user.Mkdir(unix.AT_FDCWD, files, uint32(perm.Perm())); err == nil {
		w.root, err = os.Open(files)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close deletes the layer, unless it was committed.
func (w *Writer) Close() {
	_ = w.closeFile()
	_, _, _ = w.parent.Close(), w.root.Close(), w.source.Close()
	_ = os.RemoveAll(w.scratch)
}

func (w *Writer) closeFile() (err error) {
	if w.file >= 0 {
		err, w.file = unix.Close(w.file), -1
	}
	return err
}

// Commit puts the layer in its place.
func (w *Writer) Commit() error {
	if w.file >= 0 {
		return errors.New("the layer ends in the middle of a file")
	}
	for _, e := range w.folders {
		if err := unix.UtimesNanoAt(layer.FD(w.root), e.Path, times(e)[:], unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return fmt.Errorf("date %q: %w", e.Path, err)
		}
	}
	return w.store.publish(w.scratch, w.id)
}

// times sets the mtime alone.
func times(e tree.Entry) *[2]unix.Timespec {
	return &[2]unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(e.Modified)}
}

// Add writes one piece, whose bytes are data.
func (w *Writer) Add(p wire.Piece, data []byte) (err error) {
	if p.SameAs != "" {
		err = w.link(p.Entry.Path, p.SameAs)
	} else if !p.Continues {
		err = w.begin(p.Entry)
	}
	if err == nil && p.Entry.Kind == tree.File && p.SameAs == "" {
		err = w.write(p, data)
	} else if err == nil && p.Opaque {
		err = w.hideBeneath(p.Entry.Path)
	}
	if err != nil {
		return fmt.Errorf("store %.200q: %w", p.Entry.Path, err)
	}
	return nil
}

// enter returns the folder above path, and follows no link to it.
func (w *Writer) enter(path string) (dir int, name string, err error) {
	parent, name := tree.Split(path)
	if w.parent == nil || w.parentPath != parent {
		_ = w.parent.Close()
		if w.parent, err = layer.Open(layer.FD(w.root), cmp.Or(parent, "."), unix.O_PATH|unix.O_DIRECTORY); err != nil {
			return -1, "", err
		}
		w.parentPath = parent
	}
	return layer.FD(w.parent), name, nil
}

func (w *Writer) begin(e tree.Entry) error {
	checked := e
	checked.Kind = cmp.Or(e.Kind, tree.Deleted)
	if err := cmp.Or(w.closeFile(), checked.Check()); err != nil {
		return err
	}
	dir, name, err := w.enter(e.Path)
	if err != nil {
		return err
	}
	if err = w.make(dir, name, e); errors.Is(err, unix.EEXIST) {
		if err = unix.Unlinkat(dir, name, 0); err == nil {
			err = w.make(dir, name, e)
		}
	}
	return err
}

func (w *Writer) make(dir int, name string, e tree.Entry) (err error) {
	user := w.store.user
	switch e.Kind {
	case 0:
		if err = unix.Unlinkat(dir, name, 0); errors.Is(err, unix.ENOENT) {
			return nil
		}
	case tree.File:
		w.end = 0
		w.file, err = unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(e.Perm))
		if err == nil && user.Borrowed {
			err = unix.Fchown(w.file, user.UID, user.GID)
		}
	case tree.Dir:
		if err = unix.Mkdirat(dir, name, uint32(e.Perm)); err == nil {
			w.folders, err = append(w.folders, e), user.Own(dir, name)
		}
	case tree.Link:
		if err = unix.Symlinkat(e.Target, dir, name); err == nil {
			err = cmp.Or(user.Own(dir, name), unix.UtimesNanoAt(dir, name, times(e)[:], unix.AT_SYMLINK_NOFOLLOW))
		}
	case tree.Deleted:
		err = unix.Mknodat(dir, name, unix.S_IFCHR, 0)
	default:
		err = errors.New("a layer holds no socket, FIFO or device")
	}
	return err
}

func (w *Writer) write(p wire.Piece, data []byte) error {
	for offset := p.Offset; len(data) > 0; {
		n, err := unix.Pwrite(w.file, data, offset)
		if err != nil {
			return err
		}
		data, offset = data[n:], offset+int64(n)
		w.end = max(w.end, offset)
	}
	if p.More {
		return nil
	}
	if w.end != p.Entry.Size {
		if err := unix.Ftruncate(w.file, p.Entry.Size); err != nil {
			return err
		}
	}
	// With no path, this is futimens.
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(w.file), 0, uintptr(unsafe.Pointer(times(p.Entry))), 0, 0, 0); errno != 0 {
		return errno
	}
	return w.closeFile()
}
