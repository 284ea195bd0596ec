//go:build unix

package paths

import (
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(file *os.File, old fs.FileInfo) error {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	err := file.Chown(int(stat.Uid), int(stat.Gid))
	// A user's own file may have a group that they cannot give, and that has no rights of its own.
	if int(stat.Uid) == os.Geteuid() && old.Mode()>>3&0o7 == old.Mode()&0o7 {
		return nil
	}
	return err
}
