package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const indexPath = wire.IndexPath

// indexMark tells whether a draft's index is still only a copy of the host's:
// one with hidden files marked, or one in which `git diff` renewed file times.
type indexMark struct {
	// Host is the ctime of the host's index, and Hash that of a marked copy.
	Host int64  `json:"host"`
	Hash []byte `json:"hash"`
	// Staged is the digest of what the host's index staged.
	Staged []byte `json:"staged,omitempty"`
}

func (r record) hostIndexTime() int64 {
	info, err := os.Lstat(filepath.Join(string(r.GitDir), "index"))
	if err != nil {
		return 0
	}
	return tree.FromInfo("", info).Changed
}

func (s *Service) draftIndexHash(r record) []byte {
	hashes, err := s.writes(r).Hash(s.ctx, []string{indexPath})
	if err != nil {
		return nil
	}
	return hashes[0]
}

// skipWorktree keeps hidden files that git tracks from looking deleted, and so
// out of the sandbox's commits. Git runs in the sandbox, as it must.
func (s *Service) skipWorktree(sandbox string, tracked []string) error {
	const script = `git --literal-pathspecs ls-files -z -- "$@" | git update-index -z --skip-worktree --stdin`
	for batch := range slices.Chunk(tracked, 1000) {
		ref := wire.RunRef{Sandbox: sandbox, Run: store.NewID(runPrefix)}
		_, err := machine.Call(s.ctx, s.Machine, sandbox, wire.StartRun, wire.RunSpec{
			RunRef: ref, Argv: append([]string{"/bin/sh", "-c", script, "sh"}, batch...), Timeout: 30 * time.Second, Ungated: true,
		})
		if err == nil {
			_, err = machine.Call(s.ctx, s.Machine, sandbox, wire.WaitRun, ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// markSkipWorktree is skipWorktree, and on a live base notes which index was marked.
func (s *Service) markSkipWorktree(b *box, tracked []string) {
	r := b.row()
	if r.ReadOnly || len(tracked) == 0 {
		return
	}
	b.mu.releaseSlot()
	var mark *indexMark
	if r.Frozen == nil {
		mark = r.markHostIndex()
	}
	if s.warn("mark hidden files skip-worktree", s.skipWorktree(r.ID, tracked)); mark == nil {
		return
	}
	mark.Hash = s.draftIndexHash(r)
	s.warn("record a marked index", s.save(b, update{edit: func(r *record) { r.MarkedIndex = mark }}))
}

func (r record) markHostIndex() *indexMark {
	return &indexMark{Host: r.hostIndexTime(), Staged: r.repo().Staged()}
}

// followHostIndex drops a copy that the host's index has left behind, or a commit
// on the host would look undone. One in which the sandbox staged something stays.
func (s *Service) followHostIndex(b *box) error {
	r := b.row()
	old := r.MarkedIndex
	// The one run of `draftbox run` must not wait for an index to be read.
	if r.Frozen != nil || r.ReadOnly || r.GitDir == "" || r.externalRepo() != "" || old == nil && r.AfterRun != "" ||
		old != nil && old.Host == r.hostIndexTime() {
		return nil
	}
	mark, hash := r.markHostIndex(), s.draftIndexHash(r)
	stale := hash != nil && old != nil && bytes.Equal(old.Hash, hash)
	if hash != nil && !stale {
		// A process that lives on may have copied the host's present index.
		staged := s.draftStaged(r)
		stale = staged != nil && (bytes.Equal(staged, mark.Staged) || old != nil && bytes.Equal(staged, old.Staged))
	}
	if stale {
		if _, err := machine.Call(s.ctx, s.Machine, r.ID, wire.DropWrites, wire.Drop{Sandbox: r.ID, Index: hash}); err != nil {
			return err
		}
	} else if hash != nil && old != nil {
		mark.Staged = old.Staged
	}
	// No client can see the mark, so it must not fail anyone's If-Match.
	if err := s.save(b, update{edit: func(next *record) { next.MarkedIndex, next.Version = mark, r.Version }}); err != nil || !stale {
		return err
	}
	return s.remarkHidden(b)
}

// draftStaged is [gitrepo.Repo.Staged] for the draft's own index.
func (s *Service) draftStaged(r record) []byte {
	var file tree.Entry
	writes := s.writes(r)
	err := writes.Scan(s.ctx, func(e tree.Entry) error {
		if e.Path == indexPath {
			file = e
		}
		return nil
	})
	if err != nil || file.Kind != tree.File {
		return nil
	}
	index, err := writes.Open(s.ctx, file)
	if err != nil {
		return nil
	}
	defer index.Close()
	return r.repo().StagedIn(index)
}

// remarkHidden makes up for the draft's index, which a discard has dropped.
func (s *Service) remarkHidden(b *box) error {
	r := b.row()
	view, err := s.view(r)
	tracked := api.Strings(r.HiddenTracked)
	if err == nil && r.Frozen == nil {
		tracked, err = s.tracked.Tracked(s.viewer(r), view.Hidden)
	}
	if err != nil || len(tracked) == 0 {
		return err
	}
	if r.State == api.Stopped {
		if err := s.startWith(b, view); err != nil {
			return err
		}
		defer func() { s.warn("stop a sandbox", s.stop(b)) }()
	}
	s.markSkipWorktree(b, tracked)
	return nil
}
