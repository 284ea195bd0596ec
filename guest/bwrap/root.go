//go:build linux

package bwrap

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/trust"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The stage is a tmpfs in the builder's own mount namespace. It lies on /sys
// because every user can reach that and nothing is ever mounted from there.
const (
	stagePath  = "/sys"
	rootPath   = stagePath + "/root"
	emptyFile  = stagePath + "/empty"
	emptyDir   = stagePath + "/none"
	defaultShm = 1 << 30
)

// builder carries out a plan. It must stay on one locked thread.
type builder struct {
	Config
	host  *Host
	steps []step
	root  *os.File
	slots int
	// mountPoints are the host's.
	mountPoints []string

	views []view
	notes []wire.Error

	secrets secretsDir
	trust   trust.Settings
	tools   *net.UnixListener
}

func (b *builder) build() error {
	if err := b.enterStage(); err != nil {
		if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOSYS) {
			return ErrNoNamespaces(err)
		}
		return err
	}
	defer func() { _ = b.root.Close() }()
	sealed := []*os.File{b.root}
	if b.Root != nil {
		var err error
		sealed, err = b.mountImage()
		defer layer.CloseAll(sealed)
		if err != nil {
			return err
		}
	}
	if err := b.makeDev(); err != nil {
		return fmt.Errorf("make /dev: %w", err)
	}
	for _, s := range b.steps {
		err := b.perform(s)
		if err != nil && s.action == overlayCache {
			b.notes = append(b.notes, *wire.Errorf("cache_unavailable", "the download cache %s is left out: %v", s.source, err).
				Hintf("Keep it on a local file system, with nothing mounted inside it."))
		} else if _, explained := errors.AsType[*wire.Error](err); explained {
			return err
		} else if err != nil {
			return wire.Errorf("mount_failed", "cannot set up %s in the sandbox: %v", s.target, err).
				Hintf("No part of that path may be a link, and beneath a read-only folder it must exist already.")
		}
	}
	if err := b.addTrust(); err != nil {
		return fmt.Errorf("add the sandbox's CA to its roots: %w", err)
	}
	if err := b.addTools(); err != nil {
		return fmt.Errorf("make %s: %w", wire.ToolsDir, err)
	}
	for _, mount := range sealed {
		if err := layer.Seal(mount); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) enterStage() (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keep mounts from the host: %w", err)
	}
	const flags = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("tmpfs", stagePath, "tmpfs", flags, "mode=755"); err != nil {
		return fmt.Errorf("mount tmpfs: %w", err)
	}
	err = errors.Join(os.Mkdir(rootPath, 0o755), os.Mkdir(emptyDir, 0o555), os.WriteFile(emptyFile, nil, 0o444),
		unix.Mount("tmpfs", rootPath, "tmpfs", flags, "mode=755"), os.Mkdir(rootPath+"/proc", 0o755))
	if err == nil {
		b.root, err = layer.Open(unix.AT_FDCWD, rootPath, unix.O_PATH)
	}
	return err
}

func (b *builder) perform(s step) error {
	var mount *os.File
	var err error
	switch s.action {
	case link, write:
		return b.place(s)
	case overlay, overlayCache, mountReadOnly:
		return b.performOverlay(s)
	case showSystem:
		mount, err = b.bindPath(s.source, layer.ReadOnly, b.personal(s.source))
	case showOwn:
		if err = b.host.User.Mkdir(unix.AT_FDCWD, b.Dir.Path(s.name), ownMode(s.name)); err == nil {
			mount, err = b.ownFolder(s)
		}
	case showAgain:
		mount, err = b.bindPath(rootPath+s.source, layer.Writable, asIs)
	case showShm:
		// Sized, since pages that no process holds cannot be won back by killing one.
		size := int64(defaultShm)
		if b.Spec.Limits.Memory > 0 {
			size = b.Spec.Limits.Memory / 2
		}
		mount, err = layer.Tmpfs("mode=1777", "size="+strconv.FormatInt(size, 10), "nr_inodes=4096")
	case showSecrets:
		mount, err = b.mountSecrets()
	case mountWritable:
		mount, err = b.bindPath(s.source, layer.Writable, mustMap)
	case protect:
		mount, err = b.bindPath(rootPath+s.target, layer.ReadOnly, asIs)
	case pin:
		mount, err = b.bindPath(rootPath+s.target, layer.Writable, asIs)
	case cover:
		mount, err = b.emptyLike(rootPath + s.target)
	}
	if mount == nil {
		return err
	}
	defer mount.Close()
	return b.attach(mount, s.target)
}

func ownMode(name string) uint32 {
	if name == layer.Tmp {
		return 0o1777
	}
	return 0o700
}

// emptyLike returns nil where there is nothing to cover.
func (b *builder) emptyLike(path string) (*os.File, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return b.bindPath(emptyDir, layer.ReadOnly, asIs)
	}
	return b.bindPath(emptyFile, layer.ReadOnly, asIs)
}

// attach mounts on a path of the root, which it makes if need be.
func (b *builder) attach(mount *os.File, target string) error {
	dir := isDir(mount)
	point, err := layer.Open(layer.FD(b.root), target[1:], unix.O_PATH)
	if errors.Is(err, unix.ENOENT) {
		err = b.inParent(target, func(parent int, name string) error {
			if dir {
				return b.host.User.Mkdir(parent, name, 0o755)
			}
			return b.host.User.Create(parent, name, nil)
		})
		if err == nil {
			point, err = layer.Open(layer.FD(b.root), target[1:], unix.O_PATH)
		}
	}
	if err != nil {
		return err
	}
	defer point.Close()
	return layer.Attach(mount, point)
}

func (b *builder) place(s step) error {
	err := b.inParent(s.target, func(parent int, name string) error {
		if s.action == write {
			return b.host.User.Create(parent, name, s.content)
		}
		return unix.Symlinkat(s.source, parent, name)
	})
	// What the sandbox has made of its own home is its own affair.
	if errors.Is(err, unix.EEXIST) || err != nil && tree.Within(s.target, b.Account.Home) {
		return nil
	}
	return err
}

// inParent calls add in the folder above a path of the root, which it makes if
// need be. It follows no link.
func (b *builder) inParent(target string, add func(parent int, name string) error) error {
	above, name := filepath.Dir(target), filepath.Base(target)
	parent, err := layer.Open(layer.FD(b.root), "."+above, unix.O_PATH|unix.O_DIRECTORY)
	if errors.Is(err, unix.ENOENT) && above != "/" {
		err = b.inParent(above, func(dir int, name string) error { return b.host.User.Mkdir(dir, name, 0o755) })
		if err == nil {
			parent, err = layer.Open(layer.FD(b.root), "."+above, unix.O_PATH|unix.O_DIRECTORY)
		}
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return add(layer.FD(parent), name)
}

// slot makes an empty folder on the stage.
func (b *builder) slot() (*os.File, error) {
	b.slots++
	return b.makeDir(stagePath+"/"+strconv.Itoa(b.slots), 0o755)
}

func (b *builder) makeDir(path string, mode uint32) (*os.File, error) {
	if err := b.host.User.Mkdir(unix.AT_FDCWD, path, mode); err != nil {
		return nil, err
	}
	return layer.Open(unix.AT_FDCWD, path, unix.O_PATH|unix.O_DIRECTORY)
}

// stage attaches a mount out of the sandbox's sight, since older kernels make
// overlays of attached mounts only.
func (b *builder) stage(mount *os.File) error {
	slot, err := b.slot()
	if err != nil {
		return err
	}
	defer slot.Close()
	return layer.Attach(mount, slot)
}

func modeOf(f *os.File) uint32 {
	var st unix.Stat_t
	_ = unix.Fstat(layer.FD(f), &st)
	return st.Mode
}

func isDir(f *os.File) bool { return modeOf(f)&unix.S_IFMT == unix.S_IFDIR }
