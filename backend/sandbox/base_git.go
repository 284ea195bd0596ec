package sandbox

import (
	"context"
	"io"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/sandbox/draftgit"
)

// git needs the box's lock for as long as its result is used.
func (s *Service) git(b *box) draftgit.Repo {
	r := b.row()
	return draftgit.Repo{
		Sandbox: r.Name, InBase: r.GitDir != "", Writes: s.writes(r), Root: r.gitInWrites(), Own: slashRel(r.CommonDir, r.GitDir),
		Base: func() (draft.Stack, string, error) { return s.baseRepo(r) },
		Run: func(ctx context.Context, input []byte, stdout io.Writer, script string, args ...string) error {
			return s.scriptWith(ctx, b, input, stdout, script, args...)
		},
		Ask: func(ctx context.Context, input []byte, script string, args ...string) (string, error) {
			return s.ask(ctx, b, input, script, args...)
		},
	}
}

// slashRel is the way from dir down to path.
func slashRel(dir, path api.Text) string {
	way, _ := filepath.Rel(string(dir), string(path))
	return filepath.ToSlash(way)
}

// gitInWrites is where a scan of the writes lists the repository.
func (r record) gitInWrites() string {
	if r.GitDir == "" || r.externalRepo() != "" {
		return ".git"
	}
	return slashRel(api.Text(r.Project), r.CommonDir)
}

// baseRepo returns the stack that holds a frozen base's repository, and where in it that lies.
func (s *Service) baseRepo(r record) (draft.Stack, string, error) {
	base, root := frozenBase{Draft: r.Frozen.Draft}, r.gitInWrites()
	if r.externalRepo() != "" {
		base.Draft, root = r.Frozen.Git, ""
	}
	stack, err := s.stackOf(r, base)
	return stack, root, err
}

func (r record) repo() gitrepo.Repo {
	return gitrepo.Repo{Root: r.Project, GitDir: string(r.GitDir), CommonDir: string(r.CommonDir)}
}

// externalRepo is the repository that joins the draft from outside the project, or "".
func (r record) externalRepo() string {
	if r.GitDir != "" && r.repo().External() {
		return string(r.CommonDir)
	}
	return ""
}

func decideRepo(r *record) error {
	if r.Project == "" {
		return nil
	}
	repo, err := gitrepo.Open(r.Project)
	r.GitDir, r.CommonDir = api.Text(repo.GitDir), api.Text(repo.CommonDir)
	if repo.Unfollowed != "" {
		r.addWarning("git_not_followed", "Run `git worktree repair`, or work in the main checkout.", "git will not work in the sandbox: %s", repo.Unfollowed)
	}
	return err
}
