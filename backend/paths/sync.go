package paths

import (
	"errors"
	"os"
	"runtime"
)

// SyncFolders makes the names that were given in some folders survive a power
// cut. Windows cannot sync a folder, and need not.
func SyncFolders(dirs ...string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	for _, dir := range dirs {
		folder, err := os.Open(dir)
		if err == nil {
			err = errors.Join(folder.Sync(), folder.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
