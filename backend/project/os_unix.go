//go:build unix

package project

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// own gives what root has written to the project's owner.
func (f *folders) own(dir *os.Root, name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	owner := f.info.Sys().(*syscall.Stat_t)
	return dir.Lchown(name, int(owner.Uid), int(owner.Gid))
}

func rename(from *os.Root, oldName string, to *os.Root, newName string) error {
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
	return unix.Renameat(int(source.Fd()), oldName, int(target.Fd()), newName)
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
