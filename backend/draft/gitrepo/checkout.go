package gitrepo

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const (
	modeExecutable = 0o100755
	modeLink       = 0o120000
)

// Checkout tells what a folder's files would be on Linux, where its own system
// leaves that to git's index: execute bits and links on Windows, and the form
// of names on a Mac. It is safe for concurrent use.
type Checkout struct {
	System hostpath.System
	root   string

	mu sync.Mutex
	// indexes holds the index that speaks for each folder.
	indexes map[string]*checkedOut
}

type checkedOut struct {
	*Tracked
	prefix string
	// placeholders says that git writes a link as a file that holds its target.
	placeholders bool
}

// NewCheckout reads nothing until it must. The system "" is this one.
func NewCheckout(system hostpath.System, root string) *Checkout {
	return &Checkout{System: cmp.Or(system, hostpath.This), root: root, indexes: map[string]*checkedOut{}}
}

// indexOf needs the lock. An index that cannot be read says nothing.
func (c *Checkout) indexOf(dir string) *checkedOut {
	if ix := c.indexes[dir]; ix != nil {
		return ix
	}
	ix := &checkedOut{Tracked: &Tracked{}}
	if dir != "" {
		parent, _ := tree.Split(dir)
		ix = c.indexOf(parent)
	}
	if _, err := os.Lstat(filepath.Join(c.root, dir, ".git")); err == nil {
		repo, _ := Open(filepath.Join(c.root, dir))
		if tracked, err := repo.Tracked(); err == nil && repo.GitDir != "" {
			config, _ := readConfig(repo.CommonDir, "config")
			links, set := config.get("core", "symlinks")
			ix = &checkedOut{tracked, tree.Join(dir, ""), set && !isTrue(links)}
		}
	}
	c.indexes[dir] = ix
	return ix
}

func (c *Checkout) index(path string) *checkedOut {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir, _ := tree.Split(path)
	return c.indexOf(dir)
}

// mode is 0 for what is not tracked.
func (ix *checkedOut) mode(path string) uint16 {
	if i, ok := ix.search(path[len(ix.prefix):]); ok {
		return ix.entries[i].mode
	}
	return 0
}

// Name composes a name that a Mac lists decomposed, if git has done so.
func (c *Checkout) Name(dir, name string) string {
	if c.System != hostpath.Mac || norm.NFC.IsNormalString(name) {
		return name
	}
	composed := norm.NFC.String(name)
	ix := c.index(tree.Join(dir, name))
	if path := tree.Join(dir, composed)[len(ix.prefix):]; ix.Has(path) || ix.HasBeneath(path) {
		return composed
	}
	return name
}

// Perm returns the permission bits of a file or a folder.
func (c *Checkout) Perm(e tree.Entry) fs.FileMode {
	dir, name := tree.Split(e.Path)
	switch {
	case c.System != hostpath.Windows || e.Kind == tree.Link:
		return e.Perm
	case e.Kind == tree.Dir:
		return c.System.Perm(name, fs.ModeDir)
	}
	perm := c.System.Perm(name, e.Perm)
	if mode := c.index(e.Path).mode(e.Path); mode == modeExecutable || strings.HasSuffix("/"+dir, "/.git/hooks") {
		return perm | 0o111
	} else if mode != 0 {
		return perm &^ 0o111
	}
	return perm
}

// IsPlaceholder reports whether git keeps a link at path as a plain file.
func (c *Checkout) IsPlaceholder(path string) bool {
	if c.System != hostpath.Windows {
		return false
	}
	ix := c.index(path)
	return ix.placeholders && ix.mode(path) == modeLink
}

// Entry returns what a sandbox is to see in place of e, which the host has.
func (c *Checkout) Entry(e tree.Entry) tree.Entry {
	if c.System != hostpath.Windows || e.Kind == 0 {
		return e
	}
	if e.Perm = c.Perm(e); e.Kind == tree.Link {
		e.Target = c.System.LinkTarget(c.root, e.Path, e.Target)
	} else if e.Kind == tree.File && c.IsPlaceholder(e.Path) {
		target, _ := readFile(c.root, e.Path, tree.MaxPath)
		if len(target) > 0 && !strings.ContainsAny(string(target), "\x00\n") {
			e.Kind, e.Perm, e.Size, e.Target = tree.Link, 0, 0, string(target)
		}
	}
	return e
}
