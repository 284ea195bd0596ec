//go:build linux

package bwrap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// planSent lays a mount on its layers. One that is read-only has a folder of writes too, for the host's changes.
func planSent(c Config, m wire.SentMount) []step {
	target := c.Resolve(m.Target)
	steps := []step{{
		action: overlay, target: target, source: "the host's files", layers: c.Sent[m.Name], name: layer.Sent(m.Name),
		readOnly: !m.Writable, sent: true, file: m.File,
	}}
	for _, path := range m.Protected {
		steps = append(steps, pinParents(target, path)...)
		steps = append(steps, step{action: protect, target: filepath.Join(target, path)})
	}
	return steps
}

// sentOverlay returns what is to be attached: the overlay, or its one file.
func (b *builder) sentOverlay(s step) (*os.File, error) {
	mount, err := b.frozenOverlay(s)
	if err != nil {
		return nil, err
	}
	if b.views[len(b.views)-1].sent = s.name; s.file == "" {
		return mount, nil
	}
	if err := b.stage(mount); err != nil {
		return nil, err
	}
	file, err := layer.Open(layer.FD(mount), s.file, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A bind of a read-only mount is read-only.
	return layer.Bind(file, layer.Writable, nil)
}

// OpenSent returns a writable copy of a mount's overlay, which no sandbox can reach.
// What is written through it shows to every process at once.
func (s *Sandbox) OpenSent(name string) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs == nil {
		return nil, pid1.ErrGone
	}
	i := slices.IndexFunc(s.views, func(v view) bool { return v.sent == layer.Sent(name) })
	if i < 0 {
		return nil, fmt.Errorf("the sandbox has no mount %s", name)
	}
	var copied *os.File
	done := make(chan error)
	s.jobs <- func() {
		fd, err := unix.OpenTree(layer.FD(s.views[i].mount), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
		if err == nil {
			copied = os.NewFile(uintptr(fd), name)
			err = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
		}
		done <- err
	}
	if err := <-done; err != nil {
		_ = copied.Close()
		return nil, fmt.Errorf("open the mount %s: %w", name, err)
	}
	return copied, nil
}
