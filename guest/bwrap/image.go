//go:build linux

package bwrap

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The settings that let apt and dpkg work as a root who has no other users and no capability.
const (
	aptSettings  = "etc/apt/apt.conf.d/99draftbox"
	dpkgSettings = "etc/dpkg/dpkg.cfg.d/draftbox"
)

// gitInclude keeps the user's settings out of the root, whatever is done to the file that has it.
const gitInclude = "\n[include]\n\tpath = " + hostimage.PerSandboxDir + "/gitconfig\n"

// ownMounts hold what Draftbox generates, apart from the root's writes. They end up read-only.
var ownMounts = []string{"/dev", "/run/draftbox"}

// IsGenerated reports whether a path of an image's root is the sandbox's alone, even if it was written to.
func IsGenerated(path string) bool {
	return slices.Contains([]string{"etc/hosts", "etc/hostname", "etc/resolv.conf", aptSettings, dpkgSettings}, path)
}

// ids are those that the sandbox's user has inside. In an image that is root, since its package manager asks for it.
func (c Config) ids() (uid, gid int) {
	if c.Root != nil {
		return 0, 0
	}
	return c.Account.UID, c.Account.GID
}

// playsRoot reports whether chown and chmod feign root's powers. A custom filter is taken as it is.
func (c Config) playsRoot() bool { return c.Root != nil && c.Spec.Seccomp != "custom" }

// planImage leaves out the steps that stand in for what an image has by itself.
func planImage(c Config, steps []step) []step {
	if c.Root == nil {
		return steps
	}
	return slices.DeleteFunc(steps, func(s step) bool {
		return s.action == showSystem && s.target == "/etc" || s.action == link && s.target == "/var/tmp"
	})
}

// imageFiles are laid over the image. Each is a plain file, which the sandbox can replace.
func imageFiles(c Config) map[string][]byte {
	files := map[string][]byte{"etc/resolv.conf": []byte(hostimage.ResolvConf), "etc/gitconfig": c.Root.Read("etc/gitconfig", 1<<20)}
	if !bytes.Contains(files["etc/gitconfig"], []byte(gitInclude)) {
		files["etc/gitconfig"] = append(files["etc/gitconfig"], gitInclude...)
	}
	for _, f := range hostimage.Identity("root", 0, 0, "/root", c.Spec.Name) {
		if IsGenerated("etc/" + f.Path) {
			files["etc/"+f.Path] = f.Content
		}
	}
	for path, content := range map[string]string{"etc/passwd": "root:x:0:0::/root:/bin/sh\n", "etc/group": "root:x:0:\n"} {
		if c.Root.Mode(path) == 0 {
			files[path] = []byte(content)
		}
	}
	// To sync a read-only file, dpkg would open it for writing.
	for path, content := range map[string]string{aptSettings: "APT::Sandbox::User \"root\";\n", dpkgSettings: "force-unsafe-io\n"} {
		if dir, _ := tree.Split(path); c.Root.IsDir(dir) {
			files[path] = []byte(content)
		}
	}
	return files
}

// imageMask is the layer between an image and its writes. It holds the generated files and the mount
// points, and takes the place of any link in their way, so that none is followed and none is committed.
type imageMask struct {
	dir   *os.File
	image layer.Stack
	user  layer.User
	made  map[string]bool
}

// folder has the image's mode, since an overlay shows the topmost one.
func (m imageMask) folder(path string) error {
	if m.made[path] {
		return nil
	}
	m.made[path] = true
	mode := m.image.Mode(path)
	if mode&unix.S_IFMT != unix.S_IFDIR {
		mode = 0o755
	}
	return m.user.Mkdir(layer.FD(m.dir), path, mode&0o1777)
}

func (m imageMask) add(path string, put func() error) error {
	for parent := range tree.Parents(path) {
		if err := m.folder(parent); err != nil {
			return err
		}
	}
	return put()
}

func (m imageMask) addFolder(path string) error {
	return m.add(path, func() error { return m.folder(path) })
}

func (m imageMask) addFile(path string, content []byte) error {
	return m.add(path, func() error { return m.user.Create(layer.FD(m.dir), path, content) })
}

// addStep adds what a step makes, or mounts on.
func (m imageMask) addStep(s step) error {
	path := s.target[1:]
	switch {
	case s.action == write:
		return m.addFile(path, s.content)
	case s.action == link:
		return m.add(path, func() error { return unix.Symlinkat(s.source, layer.FD(m.dir), path) })
	case s.action != mountReadOnly && s.action != mountWritable && !s.sent:
		return m.addFolder(path)
	}
	// Hiding a link such as /lib would break the image.
	for parent := range tree.Parents(path) {
		if !m.made[parent] && m.image.Mode(parent) != 0 && !m.image.IsDir(parent) {
			return wire.Errorf("invalid_mount", "cannot mount on %s: the image's /%s is a link or a file", s.target, parent).
				Hintf("Name the folder that it leads to.")
		}
	}
	if dir, _ := s.mountsFolder(); dir {
		return m.addFolder(path)
	}
	return m.addFile(path, nil)
}

func (b *builder) fillImageMask(m imageMask) error {
	mounted := append([]string{"/proc"}, ownMounts...)
	for _, target := range mounted {
		if err := m.addFolder(target[1:]); err != nil {
			return err
		}
	}
	for path, content := range imageFiles(b.Config) {
		if err := m.addFile(path, content); err != nil {
			return err
		}
	}
	var left []step
	for _, s := range b.steps {
		if !slices.ContainsFunc(mounted, func(point string) bool { return tree.Within(s.target, point) }) {
			if err := m.addStep(s); err != nil {
				return err
			} else if s.action == write || s.action == link {
				continue
			}
			mounted = append(mounted, s.target)
		}
		left = append(left, s)
	}
	b.steps = left
	return nil
}

// mountImage makes the root an overlay on the image. It returns the mounts that are to be sealed.
func (b *builder) mountImage() (own []*os.File, err error) {
	mask := imageMask{image: b.Root, user: b.host.User, made: map[string]bool{}}
	if mask.dir, err = b.slot(); err != nil {
		return nil, err
	}
	defer mask.dir.Close()
	if err := b.fillImageMask(mask); err != nil {
		return nil, err
	}
	stack, err := layer.OpenAll(b.Root)
	if err != nil {
		return nil, err
	}
	defer layer.CloseAll(stack)
	root, err := b.withUpper(step{target: "/", name: layer.Root, readOnly: b.Spec.ReadOnly}, 0o755, append([]*os.File{mask.dir}, stack...)...)
	if err != nil {
		return nil, err
	}
	b.root, root = root, b.root
	defer root.Close()
	if err := layer.Attach(b.root, root); err != nil {
		return nil, err
	}
	// bwrap would follow a link there.
	proc, err := layer.Open(layer.FD(b.root), "proc", unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	_ = proc.Close()
	for _, target := range ownMounts {
		mount, err := b.mountSlot(target)
		if err != nil {
			return own, fmt.Errorf("make %s: %w", target, err)
		}
		own = append(own, mount)
	}
	return own, nil
}

func (b *builder) mountSlot(target string) (*os.File, error) {
	slot, err := b.slot()
	if err != nil {
		return nil, err
	}
	defer slot.Close()
	mount, err := layer.Bind(slot, layer.Writable, nil)
	if err != nil {
		return nil, err
	}
	if err := b.attach(mount, target); err != nil {
		_ = mount.Close()
		return nil, err
	}
	return mount, nil
}
