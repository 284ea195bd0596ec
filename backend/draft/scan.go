package draft

import (
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// write is one path that the sandbox wrote, as a node of a tree.
type write struct {
	tree.Entry
	children []*write
	// ignored counts the files at and beneath an ignored path, which get no nodes.
	ignored int
	// implied says that the machine has no such write: it is what the layers show.
	implied bool
}

// scanner builds the tree of a draft's writes from untrusted entries.
type scanner struct {
	rules
	root   *write
	byPath map[string]*write
	// closed is the last write whose content is of no interest.
	closed *write

	// ignoredSizes holds the size of each ignored file.
	ignoredSizes map[int64]bool

	tally Tally
	// objects and refs together tell of a commit. Either alone does not.
	objects, refs bool
	// git tells of any write to a repository.
	git, submoduleObjects bool
}

func scan(ctx context.Context, writes Writes, r rules) (*scanner, error) {
	root := &write{Entry: tree.Entry{Kind: tree.Dir}}
	s := &scanner{rules: r, root: root, ignoredSizes: map[int64]bool{}, byPath: map[string]*write{"": root}}
	return s, writes.Scan(ctx, s.add)
}

func (s *scanner) add(e tree.Entry) error {
	if err := s.tally.Count(e); err != nil {
		return err
	}
	if s.closed != nil && s.closed.ignored > 0 && tree.Within(e.Path, s.closed.Path) {
		if e.Kind != tree.Dir {
			s.closed.ignored++
			s.ignoredSizes[e.Size] = true
		}
		return nil
	}
	git := s.isGit(e.Path)
	if git && e.Kind == tree.File {
		s.git = true
		s.submoduleObjects = s.submoduleObjects || strings.HasPrefix(e.Path, ".git/modules/") && strings.Contains(e.Path, "/objects/")
		s.objects = s.objects || strings.Contains(e.Path, "/objects/")
		s.refs = s.refs || strings.Contains(e.Path, "/refs/") || strings.Contains(e.Path, "/reftable/") ||
			strings.HasSuffix(e.Path, "/HEAD") || strings.HasSuffix(e.Path, "/packed-refs")
	}
	dir, _ := tree.Split(e.Path)
	if git && s.isGit(dir) {
		return nil
	}
	parent := s.byPath[dir]
	if err := s.tally.Keep(e, parent != nil && parent.Kind == tree.Dir && s.byPath[e.Path] == nil); err != nil {
		return err
	}
	w := &write{Entry: e}
	if !git && e.Kind != tree.Deleted && s.ignore.Ignored(e.Path, e.Kind == tree.Dir) {
		w.ignored, s.closed = 1, w
		s.ignoredSizes[e.Size] = true
	}
	s.byPath[e.Path], parent.children = w, append(parent.children, w)
	return nil
}

func (w *write) exists() bool { return w.Kind != tree.Deleted }

// ignoredFiles does not count an ignored folder itself.
func (w *write) ignoredFiles() int {
	if w.Kind == tree.Dir {
		return w.ignored - 1
	}
	return w.ignored
}
