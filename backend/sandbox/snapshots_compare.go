package sandbox

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/listing"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Comparison names two states, each as NAME or NAME@SNAP, and the part of them to compare.
type Comparison struct {
	From, To string
	Paths    []string
}

// Compare lists how one state of a draft differs from another.
func (s *Service) Compare(ctx context.Context, caller auth.Caller, c Comparison, lines bool) (api.Changes, error) {
	diff, _, err := s.compareStates(ctx, caller, c)
	if err != nil {
		return api.Changes{}, err
	}
	return diff.List(ctx, lines)
}

// ComparePatch compares two states, and returns what writes that as a patch.
func (s *Service) ComparePatch(ctx context.Context, caller auth.Caller, c Comparison) (func(io.Writer) error, error) {
	diff, r, err := s.compareStates(ctx, caller, c)
	if err != nil {
		return nil, err
	}
	long, err := r.repo().SHA256()
	return func(w io.Writer) error { return diff.WritePatch(ctx, w, long) }, err
}

func (s *Service) compareStates(ctx context.Context, caller auth.Caller, c Comparison) (diff *listing.Diff, _ record, _ error) {
	first, err := s.listState(ctx, caller, c.From, nil)
	if err != nil {
		return nil, record{}, err
	}
	second, err := s.listState(ctx, caller, c.To, &first)
	if err != nil {
		return nil, record{}, err
	}
	r, from, to := second.record, first.files, second.files
	var paths []string
	for _, given := range c.Paths {
		switch cleaned, err := projectPath(given); {
		case err != nil:
			return nil, r, err
		case cleaned != "" && from.Lookup(cleaned).Kind == 0 && to.Lookup(cleaned).Kind == 0:
			return nil, r, api.Errorf(api.CodeNotFound, "neither %s nor %s has %.200q", c.From, c.To, cleaned).Hintf("Compare them without a path.")
		default:
			paths = append(paths, cleaned)
		}
	}
	if r.Project == "" {
		diff, err = listing.NewDiff(ctx, from, to, paths, func(string, bool) bool { return false })
		return diff, r, err
	}
	live := s.live(ctx, r)
	ignore, repository := live.Repo.Ignore(live.Excludes), ""
	if rest, err := filepath.Rel(r.Project, live.Repo.CommonDir); err == nil && filepath.IsLocal(rest) {
		repository = filepath.ToSlash(rest)
	}
	diff, err = listing.NewDiff(ctx, from, to, paths, func(path string, isDir bool) bool {
		return ignore.Ignored(path, isDir) || repository != "" && tree.Within(path, repository)
	})
	if err == nil {
		err = ignore.Err()
	}
	return diff, r, err
}

// listedState is one side of a comparison.
type listedState struct {
	record
	stack draft.Stack
	files *listing.Tree
}

// listState shares the other side's stack if the base is the same, since then only writes need be compared.
func (s *Service) listState(ctx context.Context, caller auth.Caller, ref string, other *listedState) (state listedState, _ error) {
	name, _, _ := strings.Cut(ref, "@")
	b, err := s.find(caller, auth.Look, name)
	if err == nil {
		err = s.wake(caller, b.row())
	}
	if err != nil {
		return state, err
	}
	err = s.readAdmitted(caller, b, func() error {
		r, base, writes, err := s.stateOf(caller, ref)
		switch state.record = r; {
		case err != nil:
		case other != nil && other.Project != r.Project:
			err = api.Errorf(api.CodeInvalidRequest, "sandboxes %s and %s are of different projects", other.Name, r.Name).
				Hintf("Compare sandboxes of one project. See `draftbox ls`.")
		case other != nil && other.Machine == r.Machine && other.Frozen.Draft == base.Draft:
			state.stack = other.stack
		default:
			state.stack, err = s.stackOf(r, base)
		}
		if err == nil {
			state.files, err = listing.Of(ctx, state.stack, writes)
		}
		return err
	})
	return state, err
}
