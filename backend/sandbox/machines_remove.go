package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// maxLossesNamed bounds the message that refuses to delete a machine.
const maxLossesNamed = 50

// RemoveMachine deletes a machine with its sandboxes. Without force it refuses if any has
// live runs or work, or might have. With force it forgets an added one that cannot be deleted.
func (s *Service) RemoveMachine(ctx context.Context, caller auth.Caller, name string, force bool) (api.RemovedMachine, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err != nil {
		return api.RemovedMachine{}, err
	}
	var cause atomic.Pointer[error]
	removal := func(m *machine.Machine) machine.Halt {
		h := s.halt(caller, m, "remove", force)
		if refuseLive := h.Check; !force {
			// Again once nothing can write, or the last write could be lost.
			h.Recheck = func(ctx context.Context) error { return s.refuseLosses(ctx, m) }
			h.Check = func(ctx context.Context) error { return cmp.Or(s.refuseLosses(ctx, m), refuseLive(ctx)) }
		} else if m.Added() {
			h.Abandon = func(err error) { cause.CompareAndSwap(nil, &err) }
		}
		return h
	}
	where := cmp.Or(string(m.Status(ctx).Where), "the machine")
	if m.IsPool() {
		err = s.removePool(ctx, caller, m, force, removal)
	} else {
		err = m.Delete(ctx, removal(m), func() error { return s.forgetMachine(caller, m) })
	}
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code == api.CodeMachineUnreachable && !force {
		err = api.Errorf(failure.Code, "%s", failure.Detail).Hintf("%s Or forget the machine, and leave what is there, with `draftbox machine rm -f %s`.", failure.Hint, m.Name)
	}
	if err != nil || cause.Load() == nil {
		return api.RemovedMachine{}, err
	}
	return api.RemovedMachine{Left: &api.Warning{
		Code:    "left_behind",
		Message: fmt.Sprintf("machine %s is forgotten, but its drafts and whatever runs in them may be left at %s: %v", m.Name, where, *cause.Load()),
		Hint:    "Once you can reach it, end and delete there what bears the id " + m.ID() + ".",
	}}, nil
}

// forgetMachine deletes all that the manager has of a machine's sandboxes and layers.
func (s *Service) forgetMachine(caller auth.Caller, m *machine.Machine) (err error) {
	for _, b := range s.boxesOn(m) {
		b.mu.Lock()
		if b.mu.heldFor(caller.ID, caller.Holder); s.boxByID(b.row().ID) == b {
			err = cmp.Or(err, s.forget(b, b.row()))
		}
		b.mu.Unlock()
	}
	if m.Added() {
		err = cmp.Or(err, s.Store.DeleteSetting(s.ctx, allKnownSetting(m)))
	}
	return cmp.Or(err, s.layers.Forget(m))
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
	if m.IsMember() && !m.On() && !m.Blank(ctx) || !m.IsMember() && !m.On() && m.Status(ctx).State != api.MachineAbsent {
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
	case m.Away():
		return api.Errorf(api.CodeUnapplied, "machine %s cannot be reached, so Draftbox cannot tell whether deleting it would drop work in %s", m.Name, strings.Join(losses, ", ")).
			Hintf("Try again once it answers, or forget it and leave what is there with `draftbox machine rm -f %s`.", m.Name)
	}
	return api.Errorf(api.CodeUnapplied, "machine %s is not running, so Draftbox cannot tell whether deleting it would drop work in %s", m.Name, strings.Join(losses, ", ")).
		Hintf("Run `draftbox machine start %[1]s` and try again, or drop it all with `draftbox machine rm -f %[1]s`.", m.Name)
}

// lostWith names the work that would go with a sandbox's machine, or is "".
func (s *Service) lostWith(ctx context.Context, b *box) string {
	switch r := b.row(); {
	case r.State == api.Removing || r.Trial || r.seat != nil && s.isGone(r):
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
