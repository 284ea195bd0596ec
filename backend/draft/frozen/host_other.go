//go:build !linux

package frozen

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// hostDir reads a folder of the host, and follows no link out of it.
type hostDir struct {
	root *os.Root
	self node
}

func openHost(dir string) (*hostDir, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &hostDir{root, nodeOf("", tree.FromInfo("", info))}, nil
}

func (h *hostDir) close() { _ = h.root.Close() }

func (h *hostDir) lister() lister {
	return func(dir string) (found, unreadable []node, _ error) {
		file, err := h.open(cmp.Or(dir, "."))
		if err != nil {
			return nil, nil, err
		}
		defer file.close()
		infos, err := file.Readdir(-1)
		for _, info := range infos {
			n := nodeOf(info.Name(), tree.FromInfo("", info))
			if n.kind == tree.Link {
				target, err := h.root.Readlink(tree.Join(dir, n.name))
				if n.target = filepath.ToSlash(target); err != nil {
					unreadable = append(unreadable, n)
					continue
				}
			}
			found = append(found, n)
		}
		return found, unreadable, err
	}
}

// hostFile is an open file of the host.
type hostFile struct{ *os.File }

// open refuses a path that has become a link, which could lead to a hidden file.
func (h *hostDir) open(path string) (hostFile, error) {
	file, err := h.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if isLocked(err) {
		return hostFile{}, fs.ErrPermission
	} else if err != nil {
		return hostFile{}, err
	}
	var named fs.FileInfo
	opened, err := file.Stat()
	if err == nil {
		named, err = h.root.Lstat(path)
	}
	if err == nil && !os.SameFile(opened, named) {
		err = errReplaced
	}
	if err != nil {
		return hostFile{}, errors.Join(err, file.Close())
	}
	return hostFile{file}, nil
}

func (f hostFile) close() { _ = f.Close() }

func (f hostFile) describe(name string) (node, error) {
	info, err := f.Stat()
	if err != nil {
		return node{}, err
	}
	return nodeOf(name, tree.FromInfo("", info)), nil
}

// readAt fills p, unless the file ends first.
func (f hostFile) readAt(p []byte, offset int64) (int, error) {
	n, err := f.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// skipHole finds none: holes are read, and left out as zeros.
func (hostFile) skipHole(offset, _ int64) int64 { return offset }
