package sandbox

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/project/promote"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Promote copies files and folders of a sandbox into a folder of the host, all of them or none.
func (s *Service) Promote(ctx context.Context, caller auth.Caller, ref Ref, request api.Promotion) (none api.PromoteResult, _ error) {
	b, err := s.lockToWork(caller, auth.Apply, ref)
	if err != nil {
		return none, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err := r.usable("promote from"); err != nil {
		return none, err
	}
	// A start may write mounts back, so it comes before the turn. None is made for a destination that is refused.
	job := promote.Job{Force: request.Force}
	first, _, err := s.destination(r, string(request.To))
	if err == nil {
		job.Source, err = s.artifactsOf(ctx, b)
	}
	if err != nil {
		return none, err
	}
	release, err := s.takeTurn(first.Root)
	if err != nil {
		return none, err
	}
	defer release()
	// Again, now that no other sandbox's writes can put a link in the way.
	if job.To, job.Barred, err = s.destination(r, string(request.To)); err != nil {
		return none, err
	} else if !within(job.To.Root, first.Root) {
		return none, api.Errorf(api.CodeConflict, "nothing was promoted: the way to %.300q changed a moment ago", request.To).Hintf("Look at the folder, and try again.")
	}
	plan, result, err := job.Plan(ctx, request.Artifacts)
	if err == nil {
		err = s.regoPromote(ctx, r, result.Files)
	}
	if err == nil && len(plan.Steps) > 0 {
		event := r.eventAbout(api.EventPromoted, "to "+strings.ToValidUTF8(string(result.To), "\ufffd"))
		event.Count, event.Paths = len(result.Files), result.Files[:min(len(result.Files), maxEventPaths)]
		err = s.writeProject(ctx, b, job.To.Root, plan, func(map[string]project.Written) update { return update{event: event} })
	}
	return result, err
}

// destination also returns what must not be written there. Within the project
// its own rules count, and elsewhere the same ones from the destination down.
func (s *Service) destination(r record, dir string) (promote.Destination, func(string, bool) bool, error) {
	to, err := promote.Locate(dir)
	if err != nil {
		return to, nil, err
	}
	inProject, elsewhere := s.viewer(r).Shielded(), draft.Live{Project: to.Path(), Hide: r.Hide}.Shielded()
	barred := func(path string, isDir bool) bool {
		host := to.Host(path)
		if gitrepo.IsGitPath(filepath.ToSlash(host)) || isKernels(host) || withinAny(host, s.private...) || within(host, r.externalRepo()) && !within(host, r.Project) {
			return true
		}
		root, shielded := to.Path(), elsewhere
		if within(host, r.Project) {
			root, shielded = r.Project, inProject
		}
		rest, err := filepath.Rel(root, host)
		return err != nil || rest != "." && within(host, root) && shielded(filepath.ToSlash(rest), isDir)
	}
	switch {
	case leavesByLink(r.Project, filepath.Clean(dir), to.Path()):
		err = api.Errorf(api.CodeForbidden, "cannot promote to %.300q: a link in the project leads out of it", dir).Hintf("If you mean %s, name that.", to.Path())
	case barred(to.Rest, true):
		err = api.Errorf(api.CodeForbidden, "cannot promote to %.300q: it is hidden, or belongs to git, the kernel or Draftbox", dir).Hintf("Choose another folder.")
	}
	return to, barred, err
}

// artifacts is the [promote.Source] of a running sandbox.
type artifacts struct {
	machine machine.Router
	place   wire.Place
}

// artifactsOf starts the sandbox if need be.
func (s *Service) artifactsOf(ctx context.Context, b *box) (artifacts, error) {
	r := b.row()
	view, err := s.viewToStart(r)
	if err != nil {
		return artifacts{}, err
	}
	a := artifacts{s.Machine, wire.Place{Sandbox: r.ID, Masks: r.masks(view)}}
	if r.State == api.Running {
		// It may have stopped by itself, with the news still under way.
		if _, err := a.Stat(ctx, "."); !api.IsCode(err, wire.CodeNotRunning) {
			return a, err
		}
	}
	return a, s.startWith(b, view)
}

func (a artifacts) Stat(ctx context.Context, path string) (wire.PathInfo, error) {
	a.place.Path = path
	return machine.Call(ctx, a.machine, a.place.Sandbox, wire.StatPath, a.place)
}

func (a artifacts) Open(ctx context.Context, path string, seen wire.PathInfo) (io.ReadCloser, error) {
	a.place.Path = path
	stream, now, err := callAbout(ctx, a.machine, wire.ReadPath, a.place)
	if err != nil {
		return nil, err
	}
	if now.Size != seen.Size || now.Modified != seen.Modified {
		_ = stream.Close()
		return nil, promote.ErrChanged(path)
	}
	return &artifact{Stream: stream, left: seen.Size}, nil
}

type artifact struct {
	*wire.Stream
	piece []byte
	left  int64
}

func (f *artifact) Read(p []byte) (int, error) {
	if len(f.piece) == 0 {
		if f.left == 0 {
			return 0, io.EOF
		}
		var err error
		if f.piece, err = nextPiece(f.Stream, &f.left); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.piece)
	f.piece = f.piece[n:]
	return n, nil
}
