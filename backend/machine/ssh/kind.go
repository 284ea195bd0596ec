// Package ssh is the machine on a host that the system's ssh reaches. It needs
// no rights there beyond a folder of its own.
package ssh

import (
	"context"
	"path"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// Kind makes the drivers of SSH hosts.
type Kind struct{}

var _ machine.Opener = Kind{}

// Reaches implements machine.Kind.
func (Kind) Reaches(a api.MachineAddress) bool { return a.SSH != nil }

// Check implements machine.Kind. It makes the folder's path absolute, so that the drafts stay put if HOME changes.
func (Kind) Check(ctx context.Context, spec machine.Spec) (machine.Spec, error) {
	a, err := tidy(*spec.Address.SSH)
	if err != nil {
		return spec, err
	}
	if spec.Size != (api.MachineSize{}) {
		return spec, errSize()
	}
	spec.Address.SSH = &a
	v, err := open(ctx, spec, trial, func(string) {})
	if err != nil {
		return spec, err
	}
	defer v.Close()
	if _, err := v.program(a.Host, &shell.Guest{Find: paths.GuestFor}); err != nil {
		return spec, err
	}
	if a.Dir = path.Clean(v.facts["base"]); !path.IsAbs(a.Dir) || checkDir(a.Dir) != nil {
		return spec, unfit("the home on %s gives %.80q, which cannot be the folder for drafts", a.Host, a.Dir).Hintf("Give a whole path with --dir.")
	}
	return spec, v.holdsSandboxes(a.Host)
}

// Open implements machine.Opener.
func (Kind) Open(spec machine.Spec, dir string) machine.Managed {
	d := &driver{spec: spec, address: *spec.Address.SSH, record: openRecord(dir), guest: shell.Guest{Find: paths.GuestFor}}
	d.progress = steps.New(func() string { return filepath.Join(dir, "log") }, stepTitles)
	return d
}

func errSize() error {
	return api.Errorf(api.CodeUnsupported, "an SSH host has the size that it has").Hintf("Limit each sandbox there with --cpu and --mem.")
}
