//go:build unix

package sandbox

import "golang.org/x/sys/unix"

func freeBytes(dir string) (int64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return int64(fs.Bavail * uint64(fs.Bsize)), err
}
