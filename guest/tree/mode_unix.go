//go:build unix

package tree

import "io/fs"

func modeOf(info fs.FileInfo) fs.FileMode { return info.Mode() }
