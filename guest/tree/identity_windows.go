package tree

import "io/fs"

// A plain stat on Windows has neither an inode nor a ctime.
func identity(info fs.FileInfo) (inode uint64, changed int64) {
	return 0, info.ModTime().UnixNano()
}
