package promote

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// Destination is a folder of the host, which need not exist yet.
type Destination struct {
	// Root is the nearest folder at or above it that does, without links.
	Root string
	// Rest leads on from there, with slashes.
	Rest string
}

// Locate finds the destination at an absolute path.
func Locate(dir string) (Destination, error) {
	refuse := func(why any) (Destination, error) {
		return Destination{}, api.Errorf(api.CodeInvalidRequest, "cannot promote to %.300q: %v", dir, why).Hintf("Give the whole path of a folder that you can write to, or make.")
	}
	if !filepath.IsAbs(dir) {
		return refuse("it is not an absolute path")
	}
	above, rest := filepath.Clean(dir), ""
	for filepath.Dir(above) != above {
		if _, err := os.Lstat(above); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		above, rest = filepath.Dir(above), path.Join(filepath.Base(above), rest)
	}
	root, err := hostpath.Real(above)
	if err != nil {
		return refuse(err)
	}
	if info, err := os.Lstat(root); err != nil || !info.IsDir() {
		return refuse("it is not a folder")
	}
	return Destination{root, rest}, nil
}

// Path is the destination's own.
func (d Destination) Path() string { return d.Host(d.Rest) }

// Host makes a path beneath Root absolute.
func (d Destination) Host(path string) string { return filepath.Join(d.Root, filepath.FromSlash(path)) }
