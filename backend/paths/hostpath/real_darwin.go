package hostpath

import (
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Real returns the one spelling of a path that exists: without links, and with
// its folders in the case and the Unicode form that the disk has.
func Real(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(resolved) {
		return resolved, err
	}
	if spelled, ok := spellFolder(resolved); ok {
		return spelled, nil
	}
	// A file may have several names, and the kernel would tell any of them.
	if spelled, ok := spellFolder(filepath.Dir(resolved)); ok {
		return filepath.Join(spelled, filepath.Base(resolved)), nil
	}
	return resolved, nil
}

func spellFolder(path string) (string, bool) {
	dir, err := os.OpenFile(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return "", false
	}
	defer dir.Close()
	name := new([unix.PathMax]byte)
	var pinned runtime.Pinner
	pinned.Pin(name)
	defer pinned.Unpin()
	_, err = unix.FcntlInt(dir.Fd(), unix.F_GETPATH, int(uintptr(unsafe.Pointer(name))))
	spelled := unix.ByteSliceToString(name[:])
	return spelled, err == nil && filepath.IsAbs(spelled)
}
