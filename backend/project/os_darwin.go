package project

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	noReplace = unix.RENAME_EXCL
	swap      = unix.RENAME_SWAP
)

func renameat(from int, oldName string, to int, newName string, flags uint) error {
	return unix.RenameatxNp(from, oldName, to, newName, uint32(flags))
}

func mountAt(dir *os.Root, name string) (mount, error) { return deviceAt(dir, name) }
