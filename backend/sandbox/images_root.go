package sandbox

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/image/rootfs"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// rootImage is the image that a sandbox lies on. Its JSON is part of the database's format.
type rootImage struct {
	// Name is the one that it had when the sandbox was made.
	Name       string   `json:"name"`
	Digest     string   `json:"digest"`
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
}

func rootOf(i image.Image) *rootImage {
	return &rootImage{Name: i.Name, Digest: i.Digest, Entrypoint: i.Entrypoint, Cmd: i.Cmd}
}

func (r record) imageName() string {
	if r.Image == nil {
		return api.HostImage
	}
	return r.Image.Name
}

// missingImage is a refusal that a pull could lift.
type missingImage struct {
	error
	name, arch string
}

func (e missingImage) Unwrap() error { return e.error }

// decideImage takes only an image that is stored. See [Service.planWithImage].
func (s *Service) decideImage(caller auth.Caller, name string, guest wire.Hello, r *record) error {
	if name == "" || name == api.HostImage {
		return nil
	}
	if err := r.checkImages(guest); err != nil {
		return err
	}
	found, err := s.images.Get(name)
	if api.IsCode(err, api.CodeNotFound) {
		return missingImage{err, name, cmp.Or(guest.Arch, s.defaultArch())}
	} else if err != nil {
		return err
	}
	if !seesImage(caller, found) {
		return api.Errorf(api.CodeForbidden, "image %s is the result of a setup, which only the owner can name", found.Name).Hintf("Use the profile that has that setup.")
	}
	if !r.guessed && found.Arch != guest.Arch {
		return api.Errorf(api.CodeUnsupported, "image %s is for %.20s, and machine %s is %.20s", found.Name, found.Arch, r.machineName(), guest.Arch).
			Hintf("Get it for this machine, as with `draftbox image pull --platform linux/%.20s REF`.", guest.Arch)
	}
	if r.Image = rootOf(found); r.Project == "" && r.Workdir == "" && path.IsAbs(found.WorkingDir) && path.Clean(found.WorkingDir) != "/" {
		r.Workdir = api.Text(found.WorkingDir)
	}
	return nil
}

func (r record) checkImages(guest wire.Hello) error {
	if r.guessed || guest.Arch != "" {
		return nil
	}
	return api.Errorf(api.CodeUnsupported, "the guest on machine %s is too old to run images", r.machineName()).
		Hintf("Run `draftbox shutdown` once your runs have ended, and try again.")
}

// planWithImage is [Service.planAwake], and pulls a missing image for the owner. That stays until release is called.
func (s *Service) planWithImage(ctx context.Context, caller auth.Caller, request api.CreateSandbox, trial bool) (_ planned, release func(), _ error) {
	p, err := s.planAwake(ctx, caller, request, trial)
	missing, lacking := errors.AsType[missingImage](err)
	if lacking || err == nil && p.Image != nil {
		s.metrics.LookedUp(metrics.Images, !lacking)
	}
	if lacking && caller.May(auth.Administer) == nil {
		if _, err = s.images.Ensure(imagesFor(ctx, caller), missing.name, missing.arch); err == nil {
			p, err = s.planAwake(ctx, caller, request, trial)
		}
	}
	if err != nil || p.Image == nil {
		return p, func() {}, err
	}
	release, err = s.images.Hold(p.Image.Digest)
	return p, release, err
}

// takeImage puts a copy on the image that its template's writes were made on.
func (r *record) takeImage(from record, asked string) error {
	if name, _ := image.Canonical(asked); asked != "" && asked != from.imageName() && name != from.imageName() {
		return api.Errorf(api.CodeInvalidRequest, "the template in sandbox %s is on image %s", from.Name, from.imageName()).Hintf("Leave the image out: a template brings its own.")
	}
	r.Image = from.Image
	return nil
}

// startSpec asks the machine to start the sandbox r.
func (s *Service) startSpec(r record, spec wire.Spec) ([]wire.Error, error) {
	if r.Image == nil {
		return machine.Call(s.ctx, s.Machine, r.ID, wire.StartSandbox, spec)
	}
	m, err := s.machineOf(r)
	if err != nil {
		return nil, err
	}
	guest, err := m.Guest(s.ctx)
	if err != nil {
		return nil, err
	}
	found, err := s.images.ByDigest(r.Image.Digest)
	if err = cmp.Or(err, r.checkImages(guest.Hello)); err != nil {
		return nil, err
	}
	spec.Root = &wire.Root{Layers: rootfs.Stack(found.Layers), Env: found.Env}
	if r.Frozen == nil && r.GitDir != "" {
		spec.Root.Index = string(r.GitDir) + "/index"
	}
	return s.roots.Start(s.ctx, s.images, m, found.Layers, spec)
}

// command is what a run with no shell starts. Only a one-command sandbox puts the image's
// entrypoint before a given command, as `docker run` does and `docker exec` does not.
func (r record) command(given []string) []string {
	switch {
	case len(given) == 0 && len(r.Entrypoint) > 0:
		return api.Strings(r.Entrypoint)
	case r.Image == nil || len(r.Entrypoint) > 0:
		return given
	case len(given) == 0:
		return slices.Concat(r.Image.Entrypoint, r.Image.Cmd)
	case r.AfterRun != "" && r.FirstRun == "":
		return slices.Concat(r.Image.Entrypoint, given)
	}
	return given
}

// sandboxesOn names those that lie on an image.
func (s *Service) sandboxesOn(digest string) (names []string) {
	for _, b := range s.boxes() {
		if r := b.row(); r.Image != nil && r.Image.Digest == digest {
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return names
}

// collectRoots drops a machine's layers that no image needs.
func (s *Service) collectRoots(ctx context.Context, m *machine.Machine) error {
	return s.roots.Collect(ctx, m, func() ([]image.Image, error) {
		images, err := s.images.List()
		for _, b := range s.boxes() {
			if root := b.row().Image; root != nil && err == nil {
				var found image.Image
				found, err = s.images.ByDigest(root.Digest)
				images = append(images, found)
			}
		}
		return images, err
	})
}
