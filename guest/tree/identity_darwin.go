package tree

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) (inode uint64, changed int64) {
	st := info.Sys().(*syscall.Stat_t)
	return st.Ino, st.Ctimespec.Nano()
}
