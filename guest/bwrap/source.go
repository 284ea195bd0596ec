//go:build linux

package bwrap

import (
	"os"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// mapping says whether a source's owner becomes the sandbox's user, where that
// is a borrowed one.
type mapping int

const (
	asIs mapping = iota
	// tryMap is for what is only read, and is mostly readable by all anyway.
	tryMap
	mustMap
)

// personal maps the toolchains in the user's home, and never the system's folders.
func (b *builder) personal(path string) mapping {
	if tree.Within(path, b.Account.Home) && path != b.Etc {
		return tryMap
	}
	return asIs
}

// openSource opens a file or folder of the machine, once.
func openSource(path string) (*os.File, error) {
	source, err := layer.Open(unix.AT_FDCWD, path, unix.O_PATH)
	if err != nil {
		return nil, wire.Errorf("invalid_mount", "cannot %v", err).
			Hintf("It must still exist, and no part of its path may have become a link.")
	}
	if kind := modeOf(source) & unix.S_IFMT; kind != unix.S_IFDIR && kind != unix.S_IFREG {
		_ = source.Close()
		return nil, wire.Errorf("invalid_mount", "%s is a socket, FIFO or device", path).Hintf("Mount only files and folders.")
	}
	return source, nil
}

func (b *builder) bindPath(path string, attributes int, m mapping) (*os.File, error) {
	source, err := openSource(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return b.bind(source, attributes, m)
}

func (b *builder) bind(source *os.File, attributes int, m mapping) (*os.File, error) {
	if m == asIs || !b.host.User.Borrowed {
		return layer.Bind(source, attributes, nil)
	}
	var mount *os.File
	idmap, err := b.host.IDMaps.For(source, b.host.User)
	if err == nil {
		mount, err = layer.Bind(source, attributes, idmap)
	}
	switch {
	case err != nil && m == tryMap:
		return layer.Bind(source, attributes, nil)
	case err != nil:
		return nil, wire.Errorf("idmap_unsupported", "as root, %s needs an idmapped mount, which its file system refuses: %v", source.Name(), err).
			Hintf("Run Draftbox as an ordinary user, or keep the folder on ext4, XFS or Btrfs (Linux 5.19 or later).")
	}
	return mount, nil
}

// lower makes a folder of the machine fit to lie beneath an overlay.
func (b *builder) lower(source *os.File, m mapping) (*os.File, error) {
	if err := b.refuseInnerMounts(source.Name()); err != nil {
		return nil, err
	}
	if !b.host.User.Borrowed {
		return layer.Open(layer.FD(source), ".", unix.O_PATH)
	}
	mount, err := b.bind(source, layer.ReadOnly, m)
	if err != nil {
		return nil, err
	}
	if err := b.stage(mount); err != nil {
		_ = mount.Close()
		return nil, err
	}
	return mount, nil
}

// refuseInnerMounts is needed because an overlay does not see into mounts.
func (b *builder) refuseInnerMounts(dir string) error {
	for _, point := range b.mountPoints {
		if strings.HasPrefix(point, dir+"/") {
			return wire.Errorf("holds_mount", "%s holds the mount point %s, which an overlay cannot show", dir, point).
				Hintf("Unmount it, or name a folder that holds no mount.")
		}
	}
	return nil
}

func listMountPoints() (points []string, err error) {
	mounts, err := mountinfo.GetMounts(nil)
	for _, mount := range mounts {
		points = append(points, mount.Mountpoint)
	}
	return points, err
}
