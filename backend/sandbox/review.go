package sandbox

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const reviewPrefix = "rev_"

// review is part of a draft beside its base and its project.
type review struct {
	*draft.Diff
	live  draft.Live
	base  *draft.Base
	paths []string
	// id names the review that pins the draft, if one does.
	id string
}

// compareDraft reads the draft as it is, or as the review with that id pinned it.
func (s *Service) compareDraft(ctx context.Context, r record, id string) (v *review, err error) {
	v = &review{live: s.live(ctx, r), id: id}
	writes := s.writes(r)
	writes.Snapshot = id
	d := draft.Draft{Writes: writes, Blobs: s.blobs(r), Far: r.remote()}
	if v.base, err = s.base(r); err == nil && r.Frozen != nil {
		d.Stack, err = s.stackOf(r, *r.Frozen)
	}
	if d.Base = v.base; err == nil {
		v.Diff, err = v.live.Compare(ctx, d)
	}
	if id != "" && api.IsCode(err, api.CodeNotFound) {
		err = errNoReview(r, id)
	}
	return v, err
}

func errNoReview(r record, id string) error {
	return api.Errorf(api.CodeNotFound, "sandbox %s has no review %.80q", r.Name, id).
		Hintf("The last %d are kept, until a discard, a restore or a sync. Look at the changes again.", wire.MaxReviews)
}

// summarise does not wait for a live base's listing. Without it a write can only
// count as a change where it would be held, so no draft is dropped for that.
func (s *Service) summarise(ctx context.Context, b *box) (api.Summary, error) {
	summary, _, err := s.survey(ctx, b)
	return summary, err
}

// survey is summarise with the changed paths.
func (s *Service) survey(ctx context.Context, b *box) (api.Summary, []string, error) {
	r := b.row()
	if r.Project == "" {
		return api.Summary{}, nil, nil
	}
	v, err := s.compareDraft(ctx, r, "")
	if err != nil {
		return api.Summary{}, nil, err
	}
	defer v.Close()
	return v.Summary(), v.Paths(), nil
}

func (s *Service) review(ctx context.Context, b *box, action string, selection api.Selection, purpose draft.Purpose) (*review, error) {
	r := b.row()
	if err := r.usable(action); err != nil {
		return nil, err
	}
	if r.Project == "" {
		return nil, api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: it has no project", action, r.Name).
			Hintf("Copy files out with `draftbox cp %s:PATH .`.", r.Name)
	}
	if id := selection.Review; id != "" && !strings.HasPrefix(id, reviewPrefix) {
		return nil, errNoReview(r, id)
	}
	paths, err := selectedPaths(selection)
	if err == nil {
		err = b.listing.await(ctx)
	}
	if err != nil {
		return nil, err
	}
	v, err := s.compareDraft(ctx, r, selection.Review)
	if err != nil {
		return nil, err
	}
	for _, p := range paths {
		if !v.Knows(p) {
			v.Close()
			return nil, api.Errorf(api.CodeNotFound, "neither the draft nor the project has %.200q", p).Hintf("See `draftbox diff --name-status %s`.", r.Name)
		}
	}
	v.paths = paths
	v.Select(paths, purpose)
	return v, nil
}

// selectedPaths lists the whole paths, and then those of which hunks are chosen.
func selectedPaths(selection api.Selection) (paths []string, _ error) {
	texts, split := slices.Clone(selection.Paths), map[api.Text]bool{}
	for _, h := range selection.Hunks {
		if split[h.Path] {
			return nil, api.Errorf(api.CodeInvalidRequest, "the hunks of %.200q are named twice", h.Path).Hintf("List them together.")
		}
		texts, split[h.Path] = append(texts, h.Path), true
	}
	for _, text := range texts {
		cleaned, err := projectPath(string(text))
		if err != nil {
			return nil, err
		}
		paths = append(paths, cleaned)
	}
	return paths, nil
}

// projectPath cleans a path that a caller gave. The root is "".
func projectPath(given string) (string, error) {
	switch cleaned := path.Clean(given); {
	case cleaned == "." && given != "":
		return "", nil
	case tree.ValidPath(cleaned):
		return cleaned, nil
	}
	return "", api.Errorf(api.CodeInvalidRequest, "%.200q is not a path in the project", given).Hintf("Give it relative to the project's root.")
}

// View is part of a draft, as it is now or as a review pinned it.
type View struct {
	Name  string
	Paths []api.Text
	// Review is "", an id, or [api.NewReview].
	Review string
}

func (s *Service) look(ctx context.Context, caller auth.Caller, view View) (b *box, v *review, err error) {
	action := auth.Look
	if view.Review == api.NewReview {
		// It takes space, and pushes out another.
		action = auth.Apply
	}
	if b, err = s.find(caller, action, view.Name); err != nil {
		return nil, nil, err
	}
	if err = s.wake(caller, b.row()); err != nil {
		return nil, nil, err
	}
	err = s.readAdmitted(caller, b, func() (err error) {
		if v != nil {
			v.Close()
		}
		selection := api.Selection{Paths: view.Paths, Review: view.Review}
		if v = nil; view.Review == api.NewReview {
			selection.Review, err = s.pin(ctx, b)
		}
		if err == nil {
			v, err = s.review(ctx, b, "diff", selection, draft.ToApply)
		}
		return err
	})
	if err != nil && v != nil {
		v.Close()
	}
	return b, v, err
}

// pin has the guest keep the content of the draft's changes, and returns the review's id.
func (s *Service) pin(ctx context.Context, b *box) (string, error) {
	v, err := s.review(ctx, b, "diff", api.Selection{}, draft.ToApply)
	if err != nil {
		return "", err
	}
	defer v.Close()
	s.keepAskedReview(ctx, b.row())
	ref := wire.SnapshotRef{Sandbox: b.row().ID, Snapshot: store.NewID(reviewPrefix)}
	taken, err := machine.Call(ctx, s.Machine, ref.Sandbox, wire.TakeSnapshot, wire.Take{SnapshotRef: ref, Review: true, Skip: v.Unreviewed()})
	if err == nil && (!validName.MatchString(taken.Snapshot) || !strings.HasPrefix(taken.Snapshot, reviewPrefix)) {
		err = errNoReview(b.row(), taken.Snapshot)
	}
	return taken.Snapshot, err
}

// Changes lists how a draft differs from its base.
func (s *Service) Changes(ctx context.Context, caller auth.Caller, view View, lines bool) (api.Changes, error) {
	b, v, err := s.look(ctx, caller, view)
	if err != nil {
		return api.Changes{}, err
	}
	defer v.Close()
	r := b.row()
	applies, err := s.Store.CountApplies(s.ctx, r.ID)
	changes := api.Changes{Changes: v.List(), Held: v.Held(), Summary: v.Summary(), Review: v.id, CanUndo: applies > 0}
	v.Flag(ctx, changes.Changes)
	s.noteOverlaps(ctx, caller, r, changes.Changes)
	if err == nil && lines {
		err = v.CountLines(ctx, changes.Changes)
	}
	return changes, err
}

// Patch finds the changes, and returns what writes them as a patch. That must be called once.
func (s *Service) Patch(ctx context.Context, caller auth.Caller, view View) (func(io.Writer) error, error) {
	_, v, err := s.look(ctx, caller, view)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		defer v.Close()
		return v.WritePatch(ctx, w)
	}, nil
}

// ReadChange opens one side of a changed file, as [Service.ReadFile] does a file. It starts no sandbox.
func (s *Service) ReadChange(ctx context.Context, caller auth.Caller, view View, at string, after bool) (int64, func(io.Writer) error, error) {
	_, v, err := s.look(ctx, caller, view)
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

// Conflict shows what the project and the draft have each done to a path.
func (s *Service) Conflict(ctx context.Context, caller auth.Caller, view View, at string) (api.Conflict, error) {
	_, v, err := s.look(ctx, caller, view)
	if err != nil {
		return api.Conflict{}, err
	}
	defer v.Close()
	return v.Conflict(ctx, at)
}
