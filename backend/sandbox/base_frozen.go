package sandbox

import (
	"cmp"
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// frozenBase names a frozen base by its top layers. Its JSON is part of the
// database's format.
type frozenBase struct {
	// Draft is "" without a project, and Git unless the repository lies outside it.
	Draft string `json:"draft,omitempty"`
	Git   string `json:"git,omitempty"`
}

// needFrozen is the one refusal of what a live base cannot do.
func (r record) needFrozen(action string) error {
	if err := r.usable(action); err != nil || r.Frozen != nil {
		return err
	}
	return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: its base is live, and keeps no old content", action, r.Name).
		Hintf("Make one with `draftbox create`, or `draftbox run --keep`, whose base is frozen.")
}

func (r record) baseKind() string {
	if r.Frozen != nil {
		return api.BaseFrozen
	}
	return api.BaseLive
}

// stacksOf names the layers beneath a sandbox, which are none for a live base.
func (s *Service) stacksOf(r record) (wire.Stacks, error) {
	if r.Frozen == nil {
		return wire.Stacks{}, nil
	}
	project, projectErr := s.layers.Layers(r.Frozen.Draft)
	git, gitErr := s.layers.Layers(r.Frozen.Git)
	return wire.Stacks{Draft: project, Git: git}, cmp.Or(projectErr, gitErr)
}

// stackOf returns what a base shows of the project.
func (s *Service) stackOf(r record, base frozenBase) (draft.Stack, error) {
	return s.layers.Stack(r.ID, base.Draft)
}

func (s *Service) writes(r record) draft.Remote {
	writes := draft.Remote{Machine: s.Machine, Sandbox: r.ID}
	// Without them the machine takes the layers that the sandbox last started on.
	if stacks, err := s.stacksOf(r); err == nil {
		writes.Base = stacks
	}
	return writes
}

// collectLayers deletes the layers of a machine that no sandbox and no snapshot lies on,
// except each project's newest base if that was asked for within keep.
func (s *Service) collectLayers(ctx context.Context, m *machine.Machine, keep time.Duration) error {
	_, err := s.layers.Collect(ctx, m, func() (tops []string, _ error) {
		// Before the snapshots: a sandbox leaves a base only once a snapshot has it.
		for _, b := range s.boxes() {
			if base := b.row().Frozen; base != nil {
				tops = append(tops, base.Draft, base.Git)
			}
			tops = append(tops, b.row().SetupLayers...)
		}
		mounted, err := s.Store.ListMountTops(ctx)
		if tops = append(tops, mounted...); err != nil {
			return nil, err
		}
		rows, err := s.Store.ListSnapshotTops(ctx)
		for _, row := range rows {
			tops = append(tops, row.DraftTop, row.GitTop)
		}
		return tops, err
	}, keep, false)
	return cmp.Or(err, s.collectSetupImages(ctx), s.collectRoots(ctx, m))
}

// Transfers lists the projects that are on their way to a machine.
func (s *Service) Transfers(caller auth.Caller) ([]api.Transfer, error) {
	list := []api.Transfer{}
	for _, t := range s.layers.Transfers() {
		if caller.Role == api.Owner || caller.MayUse(string(t.Project)) == nil {
			list = append(list, t)
		}
	}
	return list, caller.May(auth.Look)
}
