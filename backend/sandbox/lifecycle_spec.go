package sandbox

import (
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// viewer is a live base that lacks what only a comparison needs.
func (s *Service) viewer(r record) draft.Live {
	return draft.Live{Project: r.Project, Repo: r.repo(), Hide: r.Hide, Private: s.private}
}

// view looks at what the host must not show. A frozen base has none of that, but a mount may.
func (s *Service) view(r record, moreWorkdirs ...string) (draft.View, error) {
	if r.Frozen != nil && len(r.Mounts) == 0 {
		return draft.View{}, nil
	}
	return s.viewer(r).View(append(moreWorkdirs, r.workdirInProject(string(r.Workdir)))...)
}

// viewToStart is [Service.view], and refuses while an rw mount holds something hidden, which the host may have added since the last run.
func (s *Service) viewToStart(r record, moreWorkdirs ...string) (draft.View, error) {
	view, err := s.view(r, moreWorkdirs...)
	for _, m := range r.Mounts {
		if err == nil && m.Mode == modeWritable {
			err = view.CheckWritable(string(m.Host))
		}
	}
	return view, err
}

func (s *Service) live(ctx context.Context, r record) draft.Live {
	live := s.viewer(r)
	live.Excludes = s.gitUser.Settings(ctx, r.repo()).Excludes
	return live
}

func (r record) masks(view draft.View) wire.Masks {
	masks := wire.Masks{}
	sources := []string{r.Project, r.externalRepo()}
	for _, m := range r.Mounts {
		if m.Mode == modeReadOnly && !r.remote() {
			sources = append(sources, string(m.Host))
		}
	}
	for _, source := range sources {
		if source != "" {
			masks[source] = view.Mask(source)
		}
	}
	return masks
}

func (r record) hostVars() map[string]string {
	vars := map[string]string{}
	for _, entry := range r.HostEnv {
		name, value, _ := strings.Cut(string(entry), "=")
		vars[name] = value
	}
	return vars
}

func (s *Service) spec(r record, view draft.View) (wire.Spec, error) {
	stacks, err := s.stacksOf(r)
	if err != nil {
		return wire.Spec{}, err
	}
	git := s.gitUser.Settings(s.ctx, r.repo())
	spec := wire.Spec{
		ID: r.ID, Name: r.Name, Project: r.Project, Base: stacks, GitDir: r.externalRepo(), ReadOnly: r.ReadOnly,
		Masks: r.masks(view), Private: s.privateOn(r), Network: s.networkSpec(r),
		Limits:   wireLimits(r.Limits),
		Lifetime: seconds(r.Limits.LifetimeSeconds), Seccomp: r.Seccomp, SeccompJSON: r.SeccompJSON,
		HostEnv: r.hostVars(), GitConfig: git.Config, GitIgnore: git.Excludes, Flush: r.remote(), Setup: r.SetupLayers,
	}
	spec.SecretFiles, spec.User = r.hasSecretFiles(), r.User
	spec.Tools = s.toolsSpec(r)
	if spec.CA, err = s.caFor(r); err != nil {
		return spec, err
	}
	if spec.Gate, err = s.gateSpec(r); err != nil {
		return spec, err
	}
	for _, m := range r.Mounts {
		if r.remote() {
			// Its machine has other files at those paths. See [Service.startOnMachine].
			break
		}
		mount := wire.Mount{Source: string(m.Host), Target: string(m.Guest), Writable: m.Mode == modeWritable}
		if mount.Writable {
			if mount.Protected, err = draft.Repositories(mount.Source, spec.Private...); err != nil {
				return spec, err
			}
		}
		spec.Mounts = append(spec.Mounts, mount)
	}
	r.placeOn(hostpath.This, &spec)
	return spec, nil
}
