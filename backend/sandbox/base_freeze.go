package sandbox

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The warnings about a base, which a sync replaces.
const (
	warnHiddenInHistory = "hidden_in_history"
	warnLeftOut         = "left_out"
	warnUnreadable      = "unreadable"
)

func aboutBase(w api.Warning) bool {
	return w.Code == warnHiddenInHistory || w.Code == warnLeftOut || w.Code == warnUnreadable
}

// decideBase sets the kind of base. A frozen one has no layers yet.
func decideBase(r *record, request api.CreateSandbox) error {
	refuse := func(format string, args ...any) *api.Error {
		return api.Errorf(api.CodeInvalidRequest, format, args...)
	}
	needsFrozen := request.From != "" || len(request.Include) > 0 || request.Template != ""
	switch kind := request.Base; {
	case kind != "" && kind != api.BaseLive && kind != api.BaseFrozen:
		return api.Errorf(api.CodeUnsupported, "there is no base %.80q", kind).Hintf("A base is frozen or live.")
	case kind == api.BaseLive && needsFrozen:
		return refuse("a live base is the project as it is, so it takes no from, include or template").Hintf("Use --base frozen.")
	case kind == api.BaseLive && r.setup.needsFrozen():
		return refuse("the result of the profile's setup lies on a frozen base, and this one is live").Hintf("Use --base frozen, or --no-setup.")
	case kind == api.BaseLive && r.remote():
		return refuse("a live base lies on your own files, which machine %s does not have", r.Machine).Hintf("Use --base frozen, which is its default.")
	case request.From != "" && r.GitDir == "":
		return refuse("from needs a project that is a git repository").Hintf("Start without --from.")
	case kind == api.BaseFrozen, needsFrozen, r.setup.needsFrozen(), r.remote(), kind == "" && (request.AfterRun == "" || request.AfterRun == api.AfterKeep):
		r.Frozen = new(frozenBase)
	}
	for _, given := range request.Include {
		cleaned := path.Clean(hostpath.This.Slashes(string(given)))
		if !tree.ValidPath(cleaned) || !holdsPath(r.Project, cleaned) {
			return refuse("cannot include %.200q: it is not a path in the project", given).Hintf("Give it relative to the project's root.")
		}
		r.Include = append(r.Include, api.Text(cleaned))
	}
	return nil
}

// holdsPath looks at nothing outside the project, which may be "".
func holdsPath(project, name string) bool {
	root, err := os.OpenRoot(project)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Lstat(name)
	return err == nil
}

// frozenResult is a project as a base.
type frozenResult struct {
	Base frozenBase
	frozen.Omissions
	// Tracked holds the hidden paths that git tracks.
	Tracked []string
	// hide holds the patterns that it was made with.
	hide []string
}

// freeze sends what the machine lacks of the project as it is now. The layers
// are safe from clean-up until release is called.
func (s *Service) freeze(ctx context.Context, r record) (result frozenResult, release func(), _ error) {
	if r.Project == "" {
		return result, func() {}, nil
	}
	ctx, cancel := s.untilClosed(ctx)
	defer cancel()
	door := s.doorOf(r.Project)
	door.RLock()
	defer door.RUnlock()
	live := s.live(ctx, r)
	project, releaseProject, err := s.layers.Freeze(ctx, r.ID, frozen.Project(live, api.Strings(r.Include)))
	if err != nil {
		return result, nil, err
	}
	s.metrics.LookedUp(metrics.Layers, project.Reused)
	result, release = frozenResult{Base: frozenBase{Draft: project.Top}, Omissions: project.Omissions, hide: r.Hide}, releaseProject
	if r.externalRepo() != "" {
		git, releaseGit, err := s.layers.Freeze(ctx, r.ID, frozen.Repository(live, project.Top))
		if err != nil {
			release()
			return result, nil, err
		}
		result.Base.Git, release = git.Top, func() { releaseProject(); releaseGit() }
	}
	if result.Tracked, err = s.tracked.Tracked(live, result.Hidden); err != nil {
		release()
		return result, nil, err
	}
	return result, release, nil
}

// surveyBase finds what a freeze would leave out, and sends nothing.
func (s *Service) surveyBase(ctx context.Context, r record) (result frozenResult, err error) {
	if r.Project == "" {
		return result, nil
	}
	live := s.live(ctx, r)
	if result.Omissions, err = frozen.Survey(ctx, frozen.Project(live, api.Strings(r.Include))); err == nil {
		result.Tracked, err = s.tracked.Tracked(live, result.Hidden)
	}
	return result, err
}

// noteIn gives r this base, and records what the user must be told of it.
func (f frozenResult) noteIn(r *record) {
	r.Frozen, r.HiddenTracked = &f.Base, api.Texts(f.Tracked)
	r.Warnings = slices.DeleteFunc(slices.Clone(r.Warnings), aboutBase)
	r.noteHidden(f.Hidden, f.Tracked)
	if len(f.Oversized) > 0 {
		r.addWarning(warnLeftOut, "To carry one anyway, make the sandbox with --include PATH.",
			"the base leaves out %s: what git ignores is carried only from Linux, and up to %s and %d files",
			phrase.SomeOf(f.Oversized), wire.Size(frozen.MaxIgnoredBytes), frozen.MaxIgnoredEntries)
	}
	if len(f.Unreadable) > 0 {
		r.addWarning(warnUnreadable, "Make it readable and run `draftbox sync`, or name it under `hide` in the profile.",
			"the base leaves out %s, which cannot be read", phrase.SomeOf(f.Unreadable))
	}
}
