package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// maxLossesNamed bounds the message that refuses to delete a machine.
const maxLossesNamed = 50

// RemoveMachine deletes a machine with its sandboxes. Without force it refuses
// if any has live runs or work, or might have.
func (s *Service) RemoveMachine(ctx context.Context, caller auth.Caller, name string, force bool) error {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err != nil {
		return err
	}
	h := s.halt(caller, m, "remove", force)
	if refuseLive := h.Check; !force {
		// Again once nothing can write, or the last write could be lost.
		h.Recheck = func(ctx context.Context) error { return s.refuseLosses(ctx, m) }
		h.Check = func(ctx context.Context) error { return cmp.Or(s.refuseLosses(ctx, m), refuseLive(ctx)) }
	}
	return m.Delete(ctx, h, func() (err error) {
		for _, b := range s.boxesOn(m) {
			b.mu.Lock()
			if b.mu.heldFor(caller.ID, caller.Holder); s.boxByID(b.row().ID) == b {
				err = cmp.Or(err, s.forget(b, b.row()))
			}
			b.mu.Unlock()
		}
		return cmp.Or(err, s.layers.Forget(m))
	})
}

func (s *Service) refuseLosses(ctx context.Context, m *machine.Machine) error {
	var losses []string
	for _, b := range s.boxesOn(m) {
		if work := s.lostWith(ctx, b); work != "" {
			losses = append(losses, fmt.Sprintf("%s (%s)", b.row().Name, work))
		}
	}
	slices.Sort(losses)
	if len(losses) > maxLossesNamed {
		losses = append(losses[:maxLossesNamed], fmt.Sprintf("and %d more", len(losses)-maxLossesNamed))
	}
	if !m.On() && m.Status(ctx).State != api.MachineAbsent {
		if known, _ := s.Store.GetSetting(ctx, allKnownSetting(m)); known != "true" {
			losses = append(losses, "any draft that the database does not know")
		}
	}
	switch {
	case len(losses) == 0:
		return nil
	case m.On():
		return api.Errorf(api.CodeUnapplied, "deleting machine %s would drop the work in %s", m.Name, strings.Join(losses, ", ")).
			Hintf("Apply what you want to keep, or drop it all with `draftbox machine rm -f %s`.", m.Name)
	}
	return api.Errorf(api.CodeUnapplied, "machine %s is not running, so Draftbox cannot tell whether deleting it would drop work in %s", m.Name, strings.Join(losses, ", ")).
		Hintf("Run `draftbox machine start %[1]s` and try again, or drop it all with `draftbox machine rm -f %[1]s`.", m.Name)
}

// lostWith names the work that would go with a sandbox's machine, or is "".
func (s *Service) lostWith(ctx context.Context, b *box) string {
	switch r := b.row(); {
	case r.State == api.Removing || r.Trial:
		return ""
	case r.State == api.Unknown:
		return "a draft that the database does not know"
	case r.State == api.Creating:
		return "being made"
	case !s.isOn(r):
		return "not looked at"
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.boxByID(b.row().ID) != b {
		return ""
	}
	return s.workIn(ctx, b)
}

// allKnownSetting is "true" if the database knew each draft of a machine when that was last on.
func allKnownSetting(m *machine.Machine) string { return "machine." + m.Name + ".known" }

func (s *Service) noteAllKnown(m *machine.Machine) error {
	unknown := slices.ContainsFunc(s.boxesOn(m), func(b *box) bool { return b.row().State == api.Unknown })
	return s.Store.PutSetting(s.ctx, db.PutSettingParams{Name: allKnownSetting(m), Value: strconv.FormatBool(!unknown)})
}
