package hostpath

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Real returns the one spelling of a path that exists: without links, junctions,
// short aliases and substituted drives, and in the case that the disk has.
func Real(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return filepath.EvalSymlinks(path)
	}
	name, err := windows.UTF16PtrFromString(Windows.Long(filepath.Clean(path)))
	var file windows.Handle
	if err == nil {
		const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		file, err = windows.CreateFile(name, 0, shared, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	}
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = windows.CloseHandle(file) }()
	for size := uint32(windows.MAX_PATH); ; {
		final := make([]uint16, size+1)
		n, err := windows.GetFinalPathNameByHandle(file, &final[0], size, 0)
		if err != nil {
			// Some drivers, such as those of RAM disks, cannot tell.
			return filepath.EvalSymlinks(path)
		} else if n < size {
			return filepath.Clean(Windows.Plain(windows.UTF16ToString(final))), nil
		}
		size = n + 1
	}
}
