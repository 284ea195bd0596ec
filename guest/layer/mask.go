//go:build linux

package layer

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Mask is a layer that lies on a folder of the host. It hides files with
// whiteouts, so that any number of them costs no mount, replaces others, and
// holds mount points, which thereby never show in a diff.
type Mask struct {
	// Dir is the layer. The sandbox cannot reach it.
	Dir *os.File
	// Source is the folder that it lies on, or nil.
	Source *os.File
	User   User

	hidden map[string]bool
	files  map[string][]byte
	// folders holds the mode of each folder that stands for one of the source's.
	folders     map[string]uint32
	mountPoints []string
}

// Close releases both folders.
func (m *Mask) Close() {
	_ = m.Dir.Close()
	_ = m.Source.Close()
}

// Apply brings the layer up to date. A path that was hidden once stays hidden
// for as long as its folder exists.
func (m *Mask) Apply(want wire.Mask) error {
	if m.hidden == nil {
		m.hidden, m.files = map[string]bool{}, map[string][]byte{}
	}
	if err := m.followSource(); err != nil {
		return err
	}
	for _, path := range want.Hidden {
		if m.hidden[path] {
			continue
		}
		if err := m.inParent(path, func() error { return whiteout(FD(m.Dir), path) }); err != nil {
			return fmt.Errorf("hide %q: %w", path, err)
		}
		m.hidden[path] = true
	}
	for path, old := range m.files {
		if content, ok := want.Files[path]; !ok || !bytes.Equal(content, old) {
			if err := unix.Unlinkat(FD(m.Dir), path, 0); err != nil && !absent(err) {
				return err
			}
			delete(m.files, path)
		}
	}
	for path, content := range want.Files {
		if _, ok := m.files[path]; ok || m.hidden[path] {
			continue
		}
		if err := m.inParent(path, func() error { return m.User.Create(FD(m.Dir), path, content) }); err != nil {
			return fmt.Errorf("replace %q: %w", path, err)
		}
		m.files[path] = content
	}
	return nil
}

// followSource keeps the layer's folders from showing a mode, or a folder,
// that the source no longer has.
func (m *Mask) followSource() error {
	for dir, mode := range m.folders {
		st, err := m.inSource(dir)
		switch {
		case err == nil && isDir(st):
			if m.folders[dir] = st.Mode & 0o1777; m.folders[dir] != mode {
				err = unix.Fchmodat(FD(m.Dir), dir, m.folders[dir], 0)
			}
		case err != nil && !absent(err), slices.ContainsFunc(m.mountPoints, func(point string) bool { return tree.Within(point, dir) }):
			continue
		default:
			err = os.RemoveAll(fmt.Sprintf("/proc/self/fd/%d/%s", FD(m.Dir), dir))
			forgetBeneath(m.folders, dir)
			forgetBeneath(m.hidden, dir)
			forgetBeneath(m.files, dir)
		}
		if err != nil {
			return fmt.Errorf("follow the folder %q: %w", dir, err)
		}
	}
	return nil
}

func forgetBeneath[V any](byPath map[string]V, dir string) {
	maps.DeleteFunc(byPath, func(path string, _ V) bool { return tree.Within(path, dir) })
}

// inParent calls add, after making the folders above path if it needs them.
func (m *Mask) inParent(path string, add func() error) error {
	if !tree.ValidPath(path) {
		return unix.EINVAL
	}
	err := add()
	if errors.Is(err, unix.ENOENT) {
		if err = m.makeParents(path); err == nil {
			err = add()
		}
	}
	// The path is a mount point, or lies beneath one that is hidden already.
	if errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

func (m *Mask) makeParents(path string) error {
	for parent := range tree.Parents(path) {
		if err := m.mirror(parent); err != nil {
			return err
		}
	}
	return nil
}

// mirror makes a folder with the mode of the source's, since an overlay shows
// the topmost one.
func (m *Mask) mirror(path string) error {
	mode := uint32(0o755)
	if st, err := m.inSource(path); err == nil {
		if !isDir(st) {
			return fmt.Errorf("%q is a link or a file, and a folder is needed there", path)
		}
		mode = st.Mode & 0o1777
	}
	if _, made := m.folders[path]; made || m.hidden[path] {
		return nil
	}
	if err := m.User.Mkdir(FD(m.Dir), path, mode); err != nil {
		return err
	}
	if m.folders == nil {
		m.folders = map[string]uint32{}
	}
	m.folders[path] = mode
	return nil
}

func (m *Mask) inSource(path string) (unix.Stat_t, error) {
	if m.Source == nil {
		return unix.Stat_t{}, unix.ENOENT
	}
	return lstat(FD(m.Source), path)
}

// MountPoint makes sure that something lies at path to mount a folder or a
// file on. It must come before Apply.
func (m *Mask) MountPoint(path string, dir bool) error {
	m.mountPoints = append(m.mountPoints, path)
	if err := m.makeParents(path); err != nil {
		return err
	}
	if dir {
		return m.mirror(path)
	}
	if st, err := m.inSource(path); err == nil && isDir(st) {
		return fmt.Errorf("%q is a folder, and a file is needed there", path)
	}
	return m.User.Create(FD(m.Dir), path, nil)
}
