package gitrepo

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Tracked is the set of paths in a repository's index. It never changes, so it
// is safe for concurrent use.
//
// A sparse index names a folder outside the checkout without its files. For
// paths in such a folder Has is false.
type Tracked struct {
	entries []indexEntry // sorted by path
}

// Tracked reads the index. With no repository or no index, the set is empty.
func (r Repo) Tracked() (*Tracked, error) {
	if r.GitDir == "" {
		return &Tracked{}, nil
	}
	hashSize, err := r.hashSize()
	if err != nil {
		return nil, err
	}
	ix, err := r.readIndex("index", hashSize)
	if absent(err) {
		return &Tracked{}, nil
	}
	if err != nil {
		return nil, err
	}
	if ix.shared != "" {
		name := "sharedindex." + ix.shared
		base, err := r.readIndex(name, hashSize)
		if absent(err) {
			return nil, r.badIndex(name, cause(err))
		}
		if err != nil {
			return nil, err
		}
		if err := ix.merge(base.entries); err != nil {
			return nil, r.badIndex("index", err)
		}
	}
	slices.SortFunc(ix.entries, func(a, b indexEntry) int { return strings.Compare(a.path, b.path) })
	return &Tracked{entries: ix.entries}, nil
}

// SHA256 reports whether the repository names its objects by SHA-256, not SHA-1.
func (r Repo) SHA256() (bool, error) {
	if r.CommonDir == "" {
		return false, nil
	}
	c, err := readConfig(r.CommonDir, "config")
	format, _ := c.get("extensions", "objectformat")
	return format == "sha256", err
}

func (r Repo) hashSize() (int, error) {
	if sha256, err := r.SHA256(); !sha256 {
		return 20, err
	}
	return 32, nil
}

func (r Repo) readIndex(name string, hashSize int) (*index, error) {
	data, err := readFile(r.GitDir, name, maxIndexSize)
	if absent(err) {
		return nil, err
	}
	if err != nil {
		return nil, unreadable(r.GitDir, name, err)
	}
	ix, err := parseIndex(data, hashSize)
	if err != nil {
		return nil, r.badIndex(name, err)
	}
	return ix, nil
}

func (r Repo) badIndex(name string, err error) error {
	return api.Errorf(api.CodeInvalidProject, "cannot use the git index %q: %v", filepath.Join(r.GitDir, name), err).
		Hintf("If `git status` fails too, delete the index and run `git reset`. That keeps your files and unstages your changes.")
}

// Has reports whether path is a tracked file, link or submodule.
func (t *Tracked) Has(path string) bool {
	_, ok := t.search(path)
	return ok
}

// HasBeneath reports whether anything beneath dir is tracked. The root is "".
func (t *Tracked) HasBeneath(dir string) bool {
	if dir != "" {
		dir += "/"
	}
	i, _ := t.search(dir)
	return i < len(t.entries) && strings.HasPrefix(t.entries[i].path, dir)
}

func (t *Tracked) isSubmodule(path string) bool {
	i, ok := t.search(path)
	return ok && t.entries[i].mode == modeSubmodule
}

func (t *Tracked) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, path, func(e indexEntry, path string) int { return strings.Compare(e.path, path) })
}
