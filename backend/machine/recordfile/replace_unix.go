//go:build unix

package recordfile

import (
	"os"
	"path/filepath"
)

// rename returns once the new name is on the disk.
func rename(from, to string) error {
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return dir.Sync()
}
