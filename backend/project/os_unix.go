//go:build unix

package project

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// own gives what root has written to the project's owner. It also gives it the
// group that it would have, had it been written in place as target in folder.
func (f *folders) own(dir *os.Root, name string, folder *os.Root, target string) error {
	uid, gid := -1, -1
	if owner := f.info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		uid, gid = int(owner.Uid), int(owner.Gid)
	}
	if info, err := folder.Stat("."); err == nil && info.Mode()&fs.ModeSetgid != 0 {
		gid = int(info.Sys().(*syscall.Stat_t).Gid)
	}
	// Only a staged file replaces another.
	if info, err := folder.Lstat(target); err == nil && dir != folder && info.Mode().IsRegular() {
		gid = int(info.Sys().(*syscall.Stat_t).Gid)
	}
	if uid == -1 && gid == -1 {
		return nil
	}
	// An ordinary user cannot give away a file to a group that is not theirs.
	if err := dir.Lchown(name, uid, gid); uid != -1 {
		return err
	}
	return nil
}

// rename never replaces anything.
func rename(from *os.Root, oldName string, to *os.Root, newName string) error {
	err := renameWith(from, oldName, to, newName, noReplace)
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// NFS, for one, cannot refuse by itself.
	if _, err := to.Lstat(newName); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	return renameWith(from, oldName, to, newName, 0)
}

func symlink(dir *os.Root, name string, s Step, _ func() bool) error {
	return dir.Symlink(s.After.Target, name)
}

// exchange swaps two names in one step.
func exchange(a *os.Root, aName string, b *os.Root, bName string) error {
	return renameWith(a, aName, b, bName, swap)
}

func renameWith(from *os.Root, oldName string, to *os.Root, newName string, flags uint) error {
	source, err := from.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Open(".")
	if err != nil {
		return err
	}
	defer target.Close()
	if flags == 0 {
		return unix.Renameat(int(source.Fd()), oldName, int(target.Fd()), newName)
	}
	return renameat(int(source.Fd()), oldName, int(target.Fd()), newName, flags)
}

// deviceAt leaves out the device of a file, which in an overlay is its layer's.
func deviceAt(dir *os.Root, name string) (mount, error) {
	info, err := dir.Lstat(name)
	if err != nil || !info.IsDir() {
		return mount{}, err
	}
	return mount{device: uint64(info.Sys().(*syscall.Stat_t).Dev)}, nil //nolint:unconvert // Its type differs by system.
}

func finishFolder(dir *os.Root, mode fs.FileMode, setMode bool) error {
	self, err := dir.Open(".")
	if err != nil {
		return err
	}
	if setMode {
		err = self.Chmod(mode)
	}
	return errors.Join(err, self.Sync(), self.Close())
}
