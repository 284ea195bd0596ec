//go:build linux

package layer

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Root is the overlay that is the root file system of a sandbox on an image.
const Root = "root"

// Stack is the folders of layers, topmost first. It tells what an overlay of them
// would show, for less than mounting one costs. It follows no link.
type Stack []string

// Mode is 0 where nothing shows at path.
func (s Stack) Mode(path string) uint32 {
	_, mode := s.find(path)
	return mode
}

// IsDir reports whether a folder shows at path.
func (s Stack) IsDir(path string) bool { return s.Mode(path)&unix.S_IFMT == unix.S_IFDIR }

// Read returns the start of a regular file, or nil.
func (s Stack) Read(path string, limit int64) []byte {
	folder, mode := s.find(path)
	if mode&unix.S_IFMT != unix.S_IFREG {
		return nil
	}
	file, err := os.Open(folder + "/" + path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return content
}

// find goes by names, since a layer never changes.
func (s Stack) find(path string) (folder string, mode uint32) {
	for _, folder := range s {
		reached, last := true, false
		for parent := range tree.Parents(path) {
			st, err := lstat(unix.AT_FDCWD, folder+"/"+parent)
			if reached = err == nil; !reached {
				break
			} else if !isDir(st) {
				return "", 0
			}
			var value [1]byte
			n, _ := unix.Lgetxattr(folder+"/"+parent, OpaqueAttr, value[:])
			last = last || n == 1 && value[0] == 'y'
		}
		if reached {
			if st, err := lstat(unix.AT_FDCWD, folder+"/"+path); err == nil && isWhiteout(st) {
				break
			} else if err == nil {
				return folder, st.Mode
			}
		}
		if last {
			break
		}
	}
	return "", 0
}
