//go:build linux

package layer

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"
)

// BootID tells one boot of the machine from another, and so whether what was not synced can have been lost.
var BootID = sync.OnceValue(func() string {
	if id, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		return string(id)
	}
	// Without it, only this process can vouch for what it has not synced.
	return rand.Text()
})

// Sync calls flush, which is fsync or syncfs, for each path in turn.
func Sync(flush func(fd int) error, paths ...string) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(flush(FD(file)), file.Close()); err != nil {
			return &fs.PathError{Op: "sync", Path: path, Err: err}
		}
	}
	return nil
}
