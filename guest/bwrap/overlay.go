//go:build linux

package bwrap

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (b *builder) performOverlay(s step) error {
	mount, err := b.makeOverlay(s)
	if err != nil {
		return err
	}
	if s.action == overlayCache || !isDir(mount) {
		// Nothing in a cache is ever replaced, so it needs no refreshing.
		defer mount.Close()
	}
	return b.attach(mount, s.target)
}

func (b *builder) makeOverlay(s step) (*os.File, error) {
	if s.sent {
		return b.sentOverlay(s)
	}
	if len(s.layers) > 0 {
		return b.frozenOverlay(s)
	}
	if s.source == "" {
		return b.maskedOverlay(s, nil, 0o755)
	}
	source, err := openSource(s.source)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	// A read-only folder is an overlay too, not a bind: that can hide files,
	// and the host's sockets cannot be connected to through it.
	how := mustMap
	if s.action == mountReadOnly {
		if how = tryMap; !isDir(source) {
			return b.bind(source, layer.ReadOnly, how)
		}
	}
	lower, err := b.lower(source, how)
	if err != nil {
		return nil, err
	}
	if s.action == overlay && !s.readOnly && !b.host.User.Owns(source) {
		b.notes = append(b.notes, *wire.Errorf("foreign_owner", "%s belongs to another user or group, and the sandbox cannot change files that do", s.source).
			Hintf("Give them your own user and primary group, or run `draftbox shutdown` and start again under `newgrp GROUP`."))
	}
	mode := modeOf(source) & 0o777
	if s.action == overlayCache {
		defer lower.Close()
		return b.cacheOverlay(s, mode, lower)
	}
	return b.maskedOverlay(s, lower, mode)
}

// maskedOverlay takes over lower, and records what it mounts as views.
func (b *builder) maskedOverlay(s step, lower *os.File, mode uint32) (*os.File, error) {
	// The kernel refuses layers that hold one another. So over a folder that
	// holds this sandbox's own, the mask is an overlay by itself.
	twoStage := s.action == overlay && lower != nil && tree.Within(string(b.Dir), s.source)
	maskOnly := twoStage || s.action == mountReadOnly

	mask := &layer.Mask{Source: lower, User: b.host.User}
	b.views = append(b.views, view{source: s.source, mask: mask, complete: b.withRootsIndex(s, lower)})
	masked := len(b.views) - 1
	var err error
	if maskOnly {
		mask.Dir, err = b.slot()
	} else {
		mask.Dir, err = b.freshDir(b.Dir.Mask(s.name))
	}
	if err == nil {
		err = b.fillMask(b.views[masked], s)
	}
	if err != nil {
		return nil, err
	}
	lowers := []*os.File{mask.Dir}
	if lower != nil {
		lowers = append(lowers, lower)
	}

	var mount *os.File
	if maskOnly {
		mount, err = layer.Overlay(lowers, nil, nil, layer.ReadOnly)
		err = explainOverlay(s, err)
	} else {
		mount, err = b.withUpper(s, mode, lowers...)
	}
	b.views[masked].mount = mount
	if err != nil || !twoStage {
		return mount, err
	}
	if err := b.stage(mount); err != nil {
		return nil, err
	}
	mount, err = b.withUpper(s, mode, mount)
	b.views = append(b.views, view{mount: mount})
	return mount, err
}

func (b *builder) fillMask(v view, s step) error {
	if err := b.addMountPoints(v.mask, s); err != nil {
		return err
	}
	return v.mask.Apply(v.complete(b.Spec.Masks[s.source]))
}

// mountedIn lists the steps that need a mount point in the overlay of s.
func (b *builder) mountedIn(s step) (steps []step) {
	for _, inner := range b.steps {
		if strings.HasPrefix(inner.target, s.target+"/") && (inner.action == mountReadOnly || inner.action == mountWritable || inner.action == overlay) {
			steps = append(steps, inner)
		}
	}
	return steps
}

func (b *builder) addMountPoints(mask *layer.Mask, s step) error {
	for _, inner := range b.mountedIn(s) {
		dir, err := inner.mountsFolder()
		if err == nil {
			err = mask.MountPoint(inner.target[len(s.target)+1:], dir)
		}
		if err != nil {
			return wire.Errorf("invalid_mount", "cannot mount %s on %s: %v", inner.source, inner.target, err).
				Hintf("Mount a folder on a folder and a file on a file, with no link on the way.")
		}
	}
	return nil
}

func (s step) mountsFolder() (bool, error) {
	if len(s.layers) > 0 {
		return s.file == "", nil
	}
	info, err := os.Stat(s.source)
	return err == nil && info.IsDir(), err
}

// withUpper mounts lowers beneath the writes that the sandbox has under s.name.
func (b *builder) withUpper(s step, mode uint32, lowers ...*os.File) (*os.File, error) {
	return b.withUpperAt(b.Dir.Upper(s.name), s, mode, lowers)
}

func (b *builder) withUpperAt(path string, s step, mode uint32, lowers []*os.File) (*os.File, error) {
	upper, err := b.makeDir(path, mode)
	if err != nil {
		return nil, err
	}
	defer upper.Close()
	// A volatile overlay leaves a mark there that bars the next mount.
	work, err := b.freshDir(b.Dir.Work(s.name))
	if err != nil {
		return nil, err
	}
	defer work.Close()
	attributes := layer.Writable
	if s.readOnly {
		attributes = layer.ReadOnly
	}
	mount, err := layer.Overlay(lowers, upper, work, attributes)
	return mount, explainOverlay(s, err)
}

func (b *builder) freshDir(path string) (*os.File, error) {
	err := os.Mkdir(path, 0o755)
	if errors.Is(err, unix.EEXIST) {
		err = errors.Join(os.RemoveAll(path), os.Mkdir(path, 0o755))
	}
	if err != nil {
		return nil, err
	}
	return layer.Open(unix.AT_FDCWD, path, unix.O_PATH|unix.O_DIRECTORY)
}

func explainOverlay(s step, err error) error {
	if err == nil {
		return nil
	}
	return wire.Errorf("overlay_failed", "cannot make an overlay for %s: %v", s.target, err).
		Hintf("Draftbox needs Linux 5.12 or later, and DRAFTBOX_HOME on a local file system such as ext4, XFS or Btrfs.")
}
