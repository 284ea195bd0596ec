package project

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Files take their access rights from their folder on Windows.
func (*folders) own(*os.Root, string, *os.Root, string) error { return nil }

func rename(from *os.Root, oldName string, to *os.Root, newName string) error {
	return os.Rename(filepath.Join(from.Name(), oldName), filepath.Join(to.Name(), newName))
}

// A folder has no mode on Windows, and cannot be synced.
func finishFolder(*os.Root, fs.FileMode, bool) error { return nil }
