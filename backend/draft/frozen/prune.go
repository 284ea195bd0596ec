package frozen

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// prune takes out what the scan gave up on. How far it had come there was a
// matter of chance, so nothing that it found there is reported.
func (s *survey) prune() {
	dropped := map[string]bool{}
	for _, path := range s.Oversized {
		dropped[path] = true
	}
	gone := func(path string) bool {
		for parent := range tree.Parents(path) {
			if dropped[parent] {
				return !s.includes(path)
			}
		}
		return false
	}
	for _, list := range []*[]string{&s.Hidden, &s.Oversized, &s.Unreadable, &s.repositories} {
		*list = slices.DeleteFunc(*list, gone)
		slices.Sort(*list)
	}
	for _, path := range s.Oversized {
		s.keepIncluded(path)
	}
	for _, path := range s.Unreadable {
		s.root.remove(path)
	}
	// What the user has picked from is no news.
	s.Oversized = slices.DeleteFunc(s.Oversized, s.includes)
}

// keepIncluded removes all at and beneath path that was not asked for.
func (s *survey) keepIncluded(path string) {
	n := s.root.find(path)
	switch {
	case n == nil || slices.Contains(s.include, path):
	case !s.includes(path):
		s.root.remove(path)
	default:
		n.children = slices.DeleteFunc(n.children, func(c node) bool { return !s.includes(tree.Join(path, c.name)) })
		for _, child := range slices.Clone(n.children) {
			s.keepIncluded(tree.Join(path, child.name))
		}
	}
}

// cleanConfigs takes the credentials out of each repository's config. It comes
// after the scan, so that a config which gains some later is seen to have changed.
func (s *survey) cleanConfigs() error {
	s.replaced = map[string][]byte{}
	for _, dir := range s.repositories {
		configs, err := s.configsOf(dir)
		if own := dir == "" || dir == s.repository; err != nil && own {
			return err
		} else if err != nil {
			s.Unreadable = append(s.Unreadable, dir)
			s.root.remove(dir)
		}
		for name, content := range configs {
			path := tree.Join(dir, name)
			if n := s.root.find(path); n != nil && n.kind == tree.File {
				s.replaced[path], n.size, n.sparse = content, int64(len(content)), false
			}
		}
	}
	s.movePointers()
	return nil
}

func (s *survey) inRepository(path string) bool {
	return slices.ContainsFunc(s.repositories, func(dir string) bool { return tree.Within(path, dir) })
}

var errReplaced = errors.New("it is no longer of the kind that it was")

// vanished reports whether err says that a path is no longer what it was.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) || errors.Is(err, errReplaced)
}

func errUnreadable(dir, path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return api.Errorf(api.CodeInvalidProject, "cannot read %q: %v", filepath.Join(dir, path), err).
		Hintf("Put it back, make it readable, or name it under `hide` in the profile.")
}
