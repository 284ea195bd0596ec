//go:build linux

package bwrap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
)

// makeDev makes a minimal /dev. bwrap's own --dev is slower,
// since it reads the table of mounts anew for each device.
func (b *builder) makeDev() error {
	dev, err := b.makeDir(rootPath+"/dev", 0o755)
	if err != nil {
		return err
	}
	defer dev.Close()
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "ptmx": "pts/ptmx",
	} {
		if err := unix.Symlinkat(target, layer.FD(dev), name); err != nil {
			return err
		}
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "pts"} {
		mount, err := device(name)
		if err != nil {
			return err
		}
		err = b.attach(mount, "/dev/"+name)
		if _ = mount.Close(); err != nil {
			return err
		}
	}
	return nil
}

func device(name string) (*os.File, error) {
	if name == "pts" {
		return layer.Terminals()
	}
	node, err := layer.Open(unix.AT_FDCWD, "/dev/"+name, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	defer node.Close()
	return layer.Bind(node, layer.Device, nil)
}
