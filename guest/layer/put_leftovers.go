//go:build linux

package layer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// putPrefix starts the name under which a [PutThrough] builds a file, inside the draft.
const putPrefix = ".draftbox-put-"

func (d Dir) puttingMark() string { return d.Path("putting") }

// BeginPut marks a [PutThrough], until end is called, for [Dir.ClearPut].
func (d Dir) BeginPut() (end func(), _ error) {
	return func() { _ = os.Remove(d.puttingMark()) }, os.WriteFile(d.puttingMark(), nil, 0o600)
}

// ClearPut removes what a guest left in the draft if it died during a put. It needs a stopped sandbox.
func (d Dir) ClearPut() error {
	if _, err := os.Lstat(d.puttingMark()); err != nil {
		return nil //nolint:nilerr // No put was cut short.
	}
	upper, err := os.OpenRoot(d.Upper(Draft))
	if err != nil {
		return err
	}
	defer upper.Close()
	err = filepath.WalkDir(upper.Name(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(entry.Name(), putPrefix) {
			return err
		}
		return upper.Remove(strings.TrimPrefix(path, upper.Name()+"/"))
	})
	return errors.Join(err, os.Remove(d.puttingMark()))
}
