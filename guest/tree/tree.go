// Package tree describes folders of files as manifests, for the guest and the
// manager alike. Paths are relative, slash-separated and arbitrary bytes.
package tree

import (
	"fmt"
	"io/fs"
	"iter"
	"strings"
)

// The limits of a manifest.
const (
	MaxEntries = 2_000_000
	MaxPath    = 4095
)

// Kind is what lies at a path.
type Kind uint8

// The kinds of entry. The zero Kind means that nothing is there.
const (
	File Kind = iota + 1
	Dir
	Link
	// Special is a socket, FIFO or device.
	Special
	// Deleted hides the same path of the layers beneath.
	Deleted
)

// Entry is one path of a manifest.
type Entry struct {
	Path string `cbor:"1,keyasint"`
	Kind Kind   `cbor:"2,keyasint"`
	// Perm holds the nine permission bits and no others.
	Perm   fs.FileMode `cbor:"3,keyasint,omitempty"`
	Size   int64       `cbor:"4,keyasint,omitempty"`
	Target string      `cbor:"5,keyasint,omitempty"`
	// Opaque marks a folder that hides the same folder of the layers beneath.
	Opaque bool `cbor:"6,keyasint,omitempty"`
	// Modified and Changed are the mtime and the ctime, in nanoseconds.
	Modified int64  `cbor:"7,keyasint,omitempty"`
	Changed  int64  `cbor:"8,keyasint,omitempty"`
	Inode    uint64 `cbor:"9,keyasint,omitempty"`
}

// FromInfo describes the result of an lstat. It leaves Target and Opaque unset.
func FromInfo(path string, info fs.FileInfo) Entry {
	e := Entry{Path: path, Kind: Special, Perm: info.Mode().Perm(), Modified: info.ModTime().UnixNano()}
	e.Inode, e.Changed = identity(info)
	switch mode := modeOf(info); {
	case mode.IsRegular():
		e.Kind, e.Size = File, info.Size()
	case info.IsDir():
		e.Kind = Dir
	case mode&fs.ModeSymlink != 0:
		e.Kind, e.Perm = Link, 0
	}
	return e
}

// Untouched reports whether nothing was done to a path between two looks at it.
func (e Entry) Untouched(later Entry) bool {
	return e.Kind == later.Kind && e.Inode == later.Inode && e.Changed == later.Changed && e.Size == later.Size
}

// Check refuses an entry that no honest guest would send.
func (e Entry) Check() error {
	switch {
	case !ValidPath(e.Path):
		return fmt.Errorf("path %.200q is not a clean relative path", e.Path)
	case e.Kind < File || e.Kind > Deleted, e.Perm&^fs.ModePerm != 0, e.Size < 0:
		return fmt.Errorf("%q has an impossible kind, mode or size", e.Path)
	case (e.Kind == Link) != (e.Target != ""), len(e.Target) > MaxPath, strings.ContainsRune(e.Target, 0):
		return fmt.Errorf("%q has an impossible link target", e.Path)
	}
	return nil
}

// ValidPath reports whether path names something strictly beneath a root.
// Unlike [fs.ValidPath] it takes names that are not UTF-8.
func ValidPath(path string) bool {
	if len(path) > MaxPath || strings.ContainsRune(path, 0) {
		return false
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." {
			return false
		}
	}
	return true
}

// Join puts name beneath dir, where "" is the root.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split returns the folder of path ("" for the root) and its last name.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Parents yields the folders above path, outermost first, without the root.
func Parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
	}
}

// Within reports whether path is dir or lies beneath it. It works on absolute
// paths too.
func Within(path, dir string) bool {
	dir = strings.TrimSuffix(dir, "/")
	return dir == "" || path == dir || strings.HasPrefix(path, dir+"/")
}
