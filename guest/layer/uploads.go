//go:build linux

package layer

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// IsUpload reports whether a file is an upload that is not yet whole, and so no part of a draft or a snapshot.
func IsUpload(path string, st unix.Stat_t) bool {
	_, name := tree.Split(path)
	return st.Mode&unix.S_IFMT == unix.S_IFREG && wire.IsStagingName(name)
}

// BeginUpload notes the name under which a file is built, until end is called, for [Dir.ClearUploads].
func (d Dir) BeginUpload(staged string) (end func(), _ error) {
	return func() { _ = os.Remove(d.Path(staged)) }, os.WriteFile(d.Path(staged), nil, 0o600)
}

// ClearUploads removes the uploads that a guest's death cut short. It needs a stopped sandbox.
func (d Dir) ClearUploads() (err error) {
	parts, _ := os.ReadDir(string(d))
	noted := map[string]bool{}
	for _, part := range parts {
		if wire.IsStagingName(part.Name()) {
			noted[part.Name()] = true
		}
	}
	if len(noted) == 0 {
		return nil
	}
	err = walkPath(string(d), "", func(f found) error {
		if dir, name := tree.Split(f.path); dir != "" && noted[name] && f.self == nil {
			return unix.Unlinkat(FD(f.in), name, 0)
		}
		return nil
	})
	for name := range noted {
		err = errors.Join(err, os.Remove(d.Path(name)))
	}
	return err
}
