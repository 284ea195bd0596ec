package tree

import (
	"io/fs"
	"syscall"
)

// A plain stat on Windows has neither an inode nor a ctime.
func identity(info fs.FileInfo) (inode uint64, changed int64) {
	return 0, info.ModTime().UnixNano()
}

// modeOf sorts the reparse points that Go calls irregular: a junction is a
// link, and a file that a cloud drive keeps is a file.
func modeOf(info fs.FileInfo) fs.FileMode {
	mode := info.Mode()
	data, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if ok && mode.Type() == fs.ModeIrregular && data.FileAttributes&syscall.FILE_ATTRIBUTE_DIRECTORY != 0 {
		mode |= fs.ModeSymlink
	}
	return mode &^ fs.ModeIrregular
}
