//go:build linux

package bwrap

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
)

// secretsDir is the guest's way to a tmpfs that the sandbox can only read.
type secretsDir struct {
	mount *os.File
	user  layer.User
}

// mountSecrets returns the sandbox's own view of it.
func (b *builder) mountSecrets() (_ *os.File, err error) {
	if b.secrets.mount, err = layer.Tmpfs("mode=755", "size=8m", "nr_inodes=256"); err == nil {
		b.secrets.user, err = b.host.User, b.stage(b.secrets.mount)
	}
	if err != nil {
		return nil, err
	}
	return layer.Bind(b.secrets.mount, layer.ReadOnly, nil)
}

func (d *secretsDir) close() {
	if d.mount != nil {
		_ = d.mount.Close()
		d.mount = nil
	}
}

// PutSecret replaces a secret's file in one step. With no value it removes the file.
func (s *Sandbox) PutSecret(name string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.secrets.mount == nil {
		return pid1.ErrGone
	}
	dir := layer.FD(s.secrets.mount)
	if len(value) == 0 {
		file, err := layer.Open(dir, name, unix.O_WRONLY|unix.O_TRUNC)
		if errors.Is(err, unix.ENOENT) {
			return nil
		} else if err == nil {
			// It was emptied for whoever has it open.
			_ = file.Close()
		}
		return unix.Unlinkat(dir, name, 0)
	}
	const next = ".new"
	_ = unix.Unlinkat(dir, next, 0)
	// ssh refuses a key that others can read.
	if err := errors.Join(s.secrets.user.Create(dir, next, value), unix.Fchmodat(dir, next, 0o400, 0)); err != nil {
		return err
	}
	return unix.Renameat(dir, next, dir, name)
}
