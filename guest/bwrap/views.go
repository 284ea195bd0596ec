//go:build linux

package bwrap

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// view is a mounted overlay whose folders may change beneath it.
type view struct {
	source string
	mount  *os.File
	// mask is nil where this overlay lies on another that has it.
	mask *layer.Mask
	// complete adds the guest's own part to what the mask is to hold.
	complete func(wire.Mask) wire.Mask
	// frozen is set where the host has no part in it.
	frozen bool
	// sent names the overlay of a mount that was sent. It is changed only through itself.
	sent string
}

func (v view) close() {
	_ = v.mount.Close()
	if v.mask != nil {
		v.mask.Close()
	}
}

// onThread does work in the sandbox's mount namespace, which alone lets its mounts be refreshed or copied.
func (s *Sandbox) onThread(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs == nil {
		return pid1.ErrGone
	}
	done := make(chan error)
	s.jobs <- func() { done <- work() }
	return <-done
}

// Refresh applies masks, and lets all show that was changed from outside, in the draft too.
func (s *Sandbox) Refresh(masks wire.Masks) error {
	return s.onThread(func() error { return s.refresh(masks, true) })
}

// FollowHost applies masks, and lets what the host has changed show. It leaves a frozen base alone.
func (s *Sandbox) FollowHost(masks wire.Masks) error {
	return s.onThread(func() error { return s.refresh(masks, false) })
}

func (s *Sandbox) refresh(masks wire.Masks, frozenToo bool) error {
	for _, v := range s.views {
		if v.frozen && !frozenToo || v.sent != "" {
			continue
		}
		if mask, ok := masks[v.source]; ok && v.mask != nil {
			if err := v.mask.Apply(v.complete(mask)); err != nil {
				return err
			}
		}
		if err := layer.Refresh(v.mount); err != nil {
			return err
		}
	}
	return nil
}

// OpenOverlay returns the overlay at a path of the sandbox, without what is
// mounted within it. What is written through it shows to every process at once.
func (s *Sandbox) OpenOverlay(target string) (copied *os.File, _ error) {
	err := s.onThread(func() error {
		point, err := layer.Open(unix.AT_FDCWD, rootPath+target, unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return err
		}
		defer point.Close()
		copied, err = copyMount(point, target)
		return err
	})
	return copied, err
}

// OpenSent is [Sandbox.OpenOverlay] for a mount that was sent. The copy is writable, and no sandbox can reach it.
func (s *Sandbox) OpenSent(name string) (copied *os.File, _ error) {
	err := s.onThread(func() (err error) {
		i := slices.IndexFunc(s.views, func(v view) bool { return v.sent == layer.Sent(name) })
		if i < 0 {
			return fmt.Errorf("the sandbox has no mount %s", name)
		}
		if copied, err = copyMount(s.views[i].mount, name); err == nil {
			err = unix.MountSetattr(layer.FD(copied), "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
		}
		if err != nil {
			_ = copied.Close()
			return fmt.Errorf("open the mount %s: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return copied, nil
}

// copyMount returns a detached copy of one mount, without those on it.
func copyMount(mount *os.File, name string) (*os.File, error) {
	fd, err := unix.OpenTree(layer.FD(mount), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
