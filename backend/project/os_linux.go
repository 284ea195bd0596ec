package project

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	noReplace = unix.RENAME_NOREPLACE
	swap      = unix.RENAME_EXCHANGE
)

func renameat(from int, oldName string, to int, newName string, flags uint) error {
	return unix.Renameat2(from, oldName, to, newName, flags)
}

// mountAt also tells a bind mount from the file system that it shows.
func mountAt(dir *os.Root, name string) (mount, error) {
	m, err := deviceAt(dir, name)
	if err != nil {
		return m, err
	}
	self, err := dir.Open(".")
	if err != nil {
		return m, err
	}
	defer self.Close()
	var stat unix.Statx_t
	// Without it, such a rename fails later and is rolled back.
	if unix.Statx(int(self.Fd()), name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID, &stat) == nil {
		m.id = stat.Mnt_id
	}
	return m, nil
}
