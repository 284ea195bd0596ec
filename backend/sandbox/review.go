package sandbox

import (
	"context"
	"io"
	"path"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

func (s *Service) writes(r record) draft.Remote {
	return draft.Remote{Machine: s.Machine, Sandbox: r.ID}
}

// summarise does not wait for the base's listing. Without it a write can only
// count as a change where it would be held, so no draft is dropped for that.
func (s *Service) summarise(ctx context.Context, b *box) (api.Summary, error) {
	r := b.row()
	if r.Project == "" {
		return api.Summary{}, nil
	}
	base, err := s.base(r)
	if err != nil {
		return api.Summary{}, err
	}
	diff, err := s.live(ctx, r).Compare(ctx, s.writes(r), base)
	if err != nil {
		return api.Summary{}, err
	}
	defer diff.Close()
	return diff.Summary(), nil
}

// review is part of a draft beside its project.
type review struct {
	*draft.Diff
	live  draft.Live
	base  *draft.Base
	paths []string
}

func (s *Service) review(ctx context.Context, b *box, action string, selection []api.Text, purpose draft.Purpose) (*review, error) {
	r := b.row()
	if err := r.usable(action); err != nil {
		return nil, err
	}
	if r.Project == "" {
		return nil, api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: it has no project", action, r.Name).
			Hintf("Copy files out with `draftbox cp %s:PATH .`.", r.Name)
	}
	v := &review{live: s.live(ctx, r)}
	for _, text := range selection {
		cleaned := path.Clean(string(text))
		if cleaned == "." && text != "" {
			cleaned = ""
		} else if !tree.ValidPath(cleaned) {
			return nil, api.Errorf(api.CodeInvalidRequest, "%.200q is not a path in the project", text).Hintf("Give it relative to the project's root.")
		}
		v.paths = append(v.paths, cleaned)
	}
	err := b.listing.await(ctx)
	if err == nil {
		v.base, err = s.base(r)
	}
	if err == nil {
		v.Diff, err = v.live.Compare(ctx, s.writes(r), v.base)
	}
	if err != nil {
		return nil, err
	}
	for _, p := range v.paths {
		if !v.Knows(p) {
			v.Close()
			return nil, api.Errorf(api.CodeNotFound, "neither the draft nor the project has %.200q", p).Hintf("See `draftbox diff --name-status %s`.", r.Name)
		}
	}
	v.Select(v.paths, purpose)
	return v, nil
}

func (s *Service) look(ctx context.Context, caller auth.Caller, name string, paths []api.Text) (*review, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	return s.review(ctx, b, "diff", paths, draft.ToApply)
}

// Changes lists how a draft differs from its project, at and beneath paths or everywhere.
func (s *Service) Changes(ctx context.Context, caller auth.Caller, name string, paths []api.Text, lines bool) (api.Changes, error) {
	v, err := s.look(ctx, caller, name, paths)
	if err != nil {
		return api.Changes{}, err
	}
	defer v.Close()
	changes := api.Changes{Changes: v.List(), Held: v.Held(), Summary: v.Summary()}
	if lines {
		err = v.CountLines(ctx, changes.Changes)
	}
	return changes, err
}

// Patch finds the changes, and returns what writes them as a patch. That must be called once.
func (s *Service) Patch(ctx context.Context, caller auth.Caller, name string, paths []api.Text) (func(io.Writer) error, error) {
	v, err := s.look(ctx, caller, name, paths)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		defer v.Close()
		return v.WritePatch(ctx, w)
	}, nil
}

// ReadChange opens one side of a changed file, as [Service.ReadFile] does a file. It starts no sandbox.
func (s *Service) ReadChange(ctx context.Context, caller auth.Caller, name, at string, after bool) (int64, func(io.Writer) error, error) {
	v, err := s.look(ctx, caller, name, nil)
	if err != nil {
		return 0, nil, err
	}
	defer v.Close()
	file, size, err := v.OpenSide(ctx, at, after)
	if err != nil {
		return 0, nil, err
	}
	return size, func(w io.Writer) error {
		defer file.Close()
		_, err := io.CopyN(w, file, size)
		return err
	}, nil
}
