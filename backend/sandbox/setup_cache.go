package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/setup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// setupImage and the id of a setup's home layer name the image that holds its root.
const setupImage = "draftbox-setup:"

// setupJob is one step for one sandbox.
type setupJob struct {
	setupStep
	// of is the sandbox, less its project unless the step has that.
	of record
	// keys are those that it may use. It builds the last.
	keys []string
}

func (j setupJob) key() string { return j.keys[len(j.keys)-1] }

// setupProject reads the ignore rules as they are now. Only one goroutine may use the result, and must then call check.
func (s *Service) setupProject(ctx context.Context, r record) (_ setup.Project, check func() error, _ error) {
	live := s.live(ctx, r)
	ignore := live.Repo.Ignore(live.Excludes)
	stack, err := s.stackOf(r, *r.Frozen)
	return setup.Project{Files: stack, Ignored: ignore.Ignored, Hidden: live.Hides(), Include: api.Strings(r.Include)}, ignore.Err, err
}

func (r record) imageQuery() wire.ImageQuery {
	return wire.ImageQuery{Project: r.Project, HostEnv: r.hostVars()}
}

func (s *Service) setupJob(ctx context.Context, r record, step setupStep) (setupJob, error) {
	key := setup.Key{Commands: step.commands, Env: slices.Clone(step.env)}
	if step.withProject {
		project, check, err := s.setupProject(ctx, r)
		if err == nil {
			key.Inputs, err = project.Inputs(ctx, gitrepo.ParsePatterns(step.inputs).Match)
		}
		if err = cmp.Or(err, check()); err != nil {
			return setupJob{}, err
		}
		key.Project, key.From, key.Hide, key.Include = r.Project, step.from, r.Hide, project.Include
	} else {
		r.Project, r.GitDir, r.CommonDir, r.Include, r.Frozen = "", "", "", nil, new(frozenBase)
	}
	for _, entry := range api.Strings(r.HostEnv) {
		// PATH differs from one terminal to the next. What it leads to counts below.
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "SHELL" {
			key.Env = append(key.Env, entry)
		}
	}
	if r.Image != nil {
		key.Image = []string{r.Image.Digest}
	} else {
		shown, err := machine.Call(ctx, s.Machine, r.ID, wire.DescribeImage, r.imageQuery())
		if err != nil {
			return setupJob{}, err
		}
		key.Image = slices.Concat(shown.Toolchains, shown.Caches)
	}
	return setupJob{step, r, slices.Compact([]string{key.Sum(""), key.Sum(r.setup.scope)})}, nil
}

// cachedSetup is a result that is whole, and fits a sandbox's base.
type cachedSetup struct {
	frozen.Setup
	// root is the digest of the image to lie on, or "" for the one that it has.
	root    string
	release func()
}

// findSetup returns nil where the job must be built. On is a sandbox of its machine.
func (s *Service) findSetup(ctx context.Context, on string, job setupJob) (*cachedSetup, error) {
	for _, key := range job.keys {
		layers, release, err := s.layers.FindSetup(ctx, on, key)
		if err != nil {
			return nil, err
		}
		found, usable, covered := &cachedSetup{Setup: layers, release: release}, layers.Home != "", ""
		if usable && layers.Draft != "" {
			covered, err = s.coveredBySetup(ctx, job.of, layers.Draft)
		}
		if usable = usable && covered == "" && err == nil; usable && job.of.Image != nil {
			usable = s.findSetupRoot(found)
		}
		if usable {
			return found, nil
		}
		if release(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (s *Service) findSetupRoot(found *cachedSetup) (whole bool) {
	root, err := s.images.Get(setupImage + found.Home)
	if err != nil {
		return false
	}
	// Or the next step's key would differ for nothing.
	if top, err := s.images.Layer(root.Layers[len(root.Layers)-1]); err == nil && top.Entries == 0 {
		return true
	}
	releaseImage, err := s.images.Hold(root.Digest)
	releaseLayers := found.release
	found.root, found.release = root.Digest, func() { releaseImage(); releaseLayers() }
	return err == nil
}

// coveredBySetup returns a path of r's base that counts, and that a setup's layer would cover.
func (s *Service) coveredBySetup(ctx context.Context, r record, layer string) (string, error) {
	project, check, err := s.setupProject(ctx, r)
	if err != nil {
		return "", err
	}
	covered, err := s.layers.Covered(layer, r.Frozen.Draft, project.Free)
	return covered, cmp.Or(err, check())
}

// takeSetup lays a sandbox on a job's result, if that is cached.
func (s *Service) takeSetup(ctx context.Context, b *box, job setupJob) (taken bool, _ error) {
	r := b.row()
	found, err := s.findSetup(ctx, r.ID, job)
	if found == nil {
		return false, err
	}
	defer found.release()
	if found.Draft != "" {
		base := *r.Frozen
		if base.Draft, err = s.layers.Graft(ctx, r.ID, found.Draft, base.Draft); err != nil {
			return false, err
		}
		r.Frozen = &base
	}
	if found.root != "" {
		root := *r.Image
		root.Digest, r.Image = found.root, &root
	}
	return true, s.save(b, update{edit: func(now *record) {
		now.Frozen, now.Image, now.SetupLayers = r.Frozen, r.Image, append([]string{found.Home}, r.SetupLayers...)
	}})
}

// keepSetup lays what setup left in r's draft on the base that r is to move to.
func (s *Service) keepSetup(ctx context.Context, r record, next *frozenBase) error {
	layer := frozen.Grafted(r.Frozen.Draft)
	if layer == "" {
		return nil
	}
	r.Frozen = next
	covered, err := s.coveredBySetup(ctx, r, layer)
	if err != nil {
		return err
	} else if covered != "" {
		return api.Errorf(api.CodeConflict, "nothing was synced: what setup left in sandbox %s would cover the project's %.200q", r.Name, covered).
			Hintf("Apply its changes, and make a new sandbox.")
	}
	next.Draft, err = s.layers.Graft(ctx, r.ID, layer, next.Draft)
	return err
}

// collectSetupImages removes the roots of the setups whose layers are gone.
func (s *Service) collectSetupImages(ctx context.Context) error {
	images, err := s.images.List()
	for _, i := range images {
		if home, ok := strings.CutPrefix(i.Name, setupImage); ok && i.Source == image.SourceSetup && !s.layers.Holds(home) && len(s.sandboxesOn(i.Digest)) == 0 {
			err = cmp.Or(err, s.images.Remove(ctx, i.Name))
		}
	}
	return err
}
