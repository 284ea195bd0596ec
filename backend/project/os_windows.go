package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Files take their access rights from their folder on Windows.
func (*folders) own(*os.Root, string, *os.Root, string) error { return nil }

// rename never replaces anything.
func rename(from *os.Root, oldName string, to *os.Root, newName string) error {
	source, err := longPath(from, oldName)
	if err != nil {
		return err
	}
	target, err := longPath(to, newName)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(source, target, windows.MOVEFILE_WRITE_THROUGH)
}

// longPath spells a path so that it may pass 260 characters.
func longPath(dir *os.Root, name string) (*uint16, error) {
	path := filepath.Join(dir.Name(), name)
	if len(filepath.VolumeName(path)) == len("C:") {
		path = `\\?\` + path
	}
	return windows.UTF16PtrFromString(path)
}

func exchange(*os.Root, string, *os.Root, string) error { return errors.ErrUnsupported }

// A mounted folder is no folder to Lstat on Windows, so nothing is written in one.
func mountAt(*os.Root, string) (mount, error) { return mount{}, nil }

// A folder has no mode on Windows, and cannot be synced.
func finishFolder(*os.Root, fs.FileMode, bool) error { return nil }
