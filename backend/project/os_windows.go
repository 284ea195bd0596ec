package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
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
	// A virus scanner or an indexer holds a file for a moment after each write.
	for wait := time.Millisecond; ; wait *= 2 {
		err := windows.MoveFileEx(source, target, windows.MOVEFILE_WRITE_THROUGH)
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		} else if wait > time.Second {
			return fmt.Errorf("%w: %w", errInUse, err)
		}
		time.Sleep(wait)
	}
}

func longPath(dir *os.Root, name string) (*uint16, error) {
	return windows.UTF16PtrFromString(hostpath.Windows.Long(filepath.Join(dir.Name(), name)))
}

// symlink must know what the link leads to, since Windows has two kinds.
func symlink(dir *os.Root, name string, s Step, toFolder func() bool) error {
	const unprivileged = 0x2
	flags := uint32(unprivileged)
	if toFolder() {
		flags |= windows.SYMBOLIC_LINK_FLAG_DIRECTORY
	}
	link, linkErr := longPath(dir, name)
	target, err := windows.UTF16PtrFromString(filepath.FromSlash(s.After.Target))
	if err = errors.Join(linkErr, err); err == nil {
		err = windows.CreateSymbolicLink(link, target, flags)
	}
	if _, missing := dir.Lstat(name); err != nil || missing != nil {
		return api.Errorf(api.CodeUnsupported, "nothing was changed: Windows did not make the link %q: %v", s.Path, cmp.Or(err, missing)).
			Hintf("Turn on Developer Mode in its settings, which allows links. Or commit the link and use `apply --branch`, or choose the other paths by name.")
	}
	return nil
}

func exchange(*os.Root, string, *os.Root, string) error { return errors.ErrUnsupported }

// A mounted folder is no folder to Lstat on Windows, so nothing is written in one.
func mountAt(*os.Root, string) (mount, error) { return mount{}, nil }

// A folder has no mode on Windows, and cannot be synced.
func finishFolder(*os.Root, fs.FileMode, bool) error { return nil }
