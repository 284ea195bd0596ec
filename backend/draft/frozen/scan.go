package frozen

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const maxHidden = 100_000

// Omissions names, in order, what a base lacks of its project.
type Omissions struct {
	Hidden []string
	// Oversized paths are ignored by git, and too large.
	Oversized  []string
	Unreadable []string
}

// survey is a source as one scan found it.
type survey struct {
	Source
	Omissions
	host     *hostDir
	checkout *gitrepo.Checkout
	began    time.Time
	root     node
	// repositories lists the folders that git keeps, where "" is the root.
	repositories []string
	// replaced holds the git configs that had credentials, without them.
	replaced map[string][]byte
	// unsettled is set where git was at work, so that a repository may not be whole.
	unsettled atomic.Bool
	entries   *atomic.Int64
	// bytes counts the files of a mount.
	bytes atomic.Int64

	// mu guards the lists above, and all below.
	mu      sync.Mutex
	wake    sync.Cond
	waiting []*folder
	working int
	err     error
	rules   *gitrepo.Ignore
}

// folder is one that is being scanned.
type folder struct {
	*node
	path   string
	parent *folder
	inGit  bool
	// entries and bytes count what has been found beneath it.
	entries, bytes atomic.Int64
	// judged is set once it has been found oversized, and dropped if it is ignored too.
	judged, dropped atomic.Bool
}

// lister lists a folder, and apart from that what cannot be read in it. It is for one goroutine.
type lister func(dir string) (found, unreadable []node, _ error)

// scan lists a source, and counts its progress in entries.
func scan(ctx context.Context, source Source, host *hostDir, entries *atomic.Int64) (*survey, error) {
	s := &survey{Source: source, host: host, began: time.Now(), root: host.self, entries: entries}
	s.checkout = gitrepo.NewCheckout(s.system, s.dir)
	s.root.perm = s.permOf("", &s.root)
	s.wake.L = &s.mu
	entries.Store(0)
	s.waiting = []*folder{{node: &s.root, inGit: s.repository == "."}}
	if s.repository == "." {
		s.repositories = []string{""}
	}
	var workers sync.WaitGroup
	for range min(max(runtime.NumCPU(), 2), 4) {
		workers.Go(func() { s.work(ctx) })
	}
	workers.Wait()
	if s.err == nil && s.rules != nil {
		s.err = s.rules.Err()
	}
	if s.err != nil {
		return nil, s.err
	}
	s.prune()
	return s, s.cleanConfigs()
}

func (s *survey) work(ctx context.Context) {
	lister := s.host.lister()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && len(s.waiting)+s.working > 0 {
		if len(s.waiting) == 0 {
			s.wake.Wait()
			continue
		}
		f := s.waiting[len(s.waiting)-1]
		s.waiting, s.working = s.waiting[:len(s.waiting)-1], s.working+1
		s.mu.Unlock()
		more, err := s.visit(f, lister)
		s.mu.Lock()
		s.waiting, s.working, s.err = append(s.waiting, more...), s.working-1, cmp.Or(s.err, err, ctx.Err())
		s.wake.Broadcast()
	}
}

func (s *survey) note(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

// visit fills in one folder, and returns those in it.
func (s *survey) visit(f *folder, list lister) (more []*folder, _ error) {
	for above := f.parent; above != nil; above = above.parent {
		if above.dropped.Load() && !s.includes(f.path) {
			return nil, nil
		}
	}
	found, unreadable, err := list(f.path)
	switch {
	case err != nil && (f.parent == nil || !errors.Is(err, fs.ErrPermission) && !vanished(err)):
		return nil, errUnreadable(s.dir, f.path, err)
	case errors.Is(err, fs.ErrPermission):
		s.note(&s.Unreadable, f.path)
	}
	for _, n := range unreadable {
		if path := tree.Join(f.path, n.name); s.takes(f, path, &n) {
			s.note(&s.Unreadable, path)
		}
	}
	s.asOnLinux(f.path, found)
	slices.SortFunc(found, byName)
	// Nothing is appended past the capacity, so the folders' nodes stay where they are.
	f.children = found[:0]
	var bytes int64
	for i := range found {
		n := &found[i]
		path := tree.Join(f.path, n.name)
		if !s.takes(f, path, n) {
			continue
		}
		if len(path) > tree.MaxPath {
			return nil, errTooLarge("a path of more than %d bytes, beneath %.80q", tree.MaxPath, f.path)
		}
		if f.children, bytes = append(f.children, *n), bytes+n.size; n.kind == tree.Dir {
			isGit := n.name == ".git" || path == s.repository
			if more = append(more, &folder{node: &f.children[len(f.children)-1], path: path, parent: f, inGit: f.inGit || isGit}); isGit {
				s.note(&s.repositories, path)
			}
		}
	}
	return more, s.count(f, int64(len(f.children)), bytes)
}

// takes reports whether something in f belongs in the base.
func (s *survey) takes(f *folder, path string, n *node) bool {
	switch {
	case s.only != "" && path != s.only:
	case !f.inGit && n.name != ".git" && s.hides != nil && s.hides(path, n.kind == tree.Dir):
		s.note(&s.Hidden, path)
	case n.kind == tree.Special, slices.Contains(s.omitted, path), strings.HasPrefix(n.name, draft.StagingPrefix):
	case f.inGit && n.kind == tree.File:
		if n.changed > s.began.UnixNano() {
			s.unsettled.Store(true)
		}
		// Nobody would ever release a lock that was frozen.
		return !strings.HasSuffix(n.name, ".lock")
	case n.kind == tree.File && s.ignore != nil && s.oversized(1, n.size, false):
		return !s.drop(path, false)
	default:
		return true
	}
	return false
}

// count adds what a folder holds to all above it, and drops the outermost one
// that is ignored and has grown too large. Only then are the ignore rules read.
func (s *survey) count(f *folder, entries, bytes int64) error {
	if s.entries.Add(entries) > tree.MaxEntries {
		return errTooLarge("more than %d paths", tree.MaxEntries)
	}
	if err := s.checkMount(bytes); err != nil {
		return err
	}
	var judge []*folder
	for above := f; above.parent != nil && s.ignore != nil; above = above.parent {
		// A repository is never cut up, though it counts for a folder that holds it.
		if !above.inGit && s.oversized(above.entries.Add(entries), above.bytes.Add(bytes), true) && !above.judged.Swap(true) {
			judge = append(judge, above)
		}
	}
	for _, large := range slices.Backward(judge) {
		if s.drop(large.path, true) {
			large.dropped.Store(true)
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.Hidden) > maxHidden {
		return api.Errorf(api.CodeTooLarge, "more than %d paths are to be hidden", maxHidden).Hintf("Hide their folders instead, as in `secrets/`.")
	}
	return nil
}

// drop reports whether something oversized is left out, and notes it if so.
func (s *survey) drop(path string, isDir bool) bool {
	if slices.ContainsFunc(s.include, func(included string) bool { return tree.Within(path, included) }) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rules == nil {
		s.rules = s.ignore()
	}
	if !s.rules.Ignored(path, isDir) {
		return false
	}
	s.Oversized = append(s.Oversized, path)
	return true
}

func errTooLarge(format string, args ...any) error {
	return api.Errorf(api.CodeTooLarge, "a frozen base cannot hold "+format, args...).
		Hintf("Hide or git-ignore what the sandbox can do without, or use --base live.")
}
