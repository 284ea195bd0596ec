package sandbox

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const noteUndeleted = "not_deleted"

const (
	// backTries bounds the write-backs that the host, the sandbox or the link cuts short.
	backTries = 3
	// backDelay lets the files of one copy share a write-back.
	backDelay = 100 * time.Millisecond
)

// writtenBack is how one mount's write-back went.
type writtenBack struct {
	base *draft.MountBase
	// done is nil after a failure, and for a read-only mount.
	done *draft.WriteBack
	err  error
	// blind says that it is not known whether the machine has lost writes.
	blind bool
}

func (w writtenBack) whole() bool { return w.err == nil && (w.done == nil || len(w.done.Left) == 0) }

// inSandbox names a path of the mount as the sandbox has it.
func (w writtenBack) inSandbox(name string) string {
	if w.base.File != "" {
		return w.base.Guest
	}
	return path.Join(w.base.Guest, name)
}

// problem needs a write-back that is not whole.
func (w writtenBack) problem(r record) (message, hint string) {
	if w.err != nil {
		return fmt.Sprintf("the writes to %q were not written back: %v", w.base.Guest, w.err),
			fmt.Sprintf("They stay in the sandbox, and each run and stop tries again. Mend the cause, or copy them out with `draftbox cp %s:PATH DEST`.", r.Name)
	}
	const shown = 5
	var left []string
	for _, h := range w.done.Left[:min(len(w.done.Left), shown)] {
		left = append(left, fmt.Sprintf("%.300q (%s)", w.inSandbox(string(h.Path)), h.Reason))
	}
	if more := len(w.done.Left) - shown; more > 0 {
		left = append(left, fmt.Sprintf("and %d more", more))
	}
	message = "not written back: " + strings.Join(left, ", ")
	if slices.ContainsFunc(w.done.Left, func(h api.Held) bool { return h.Reason == draft.LeftBusy }) {
		return message, "The sandbox keeps its version, and each run and stop tries again."
	}
	return message, fmt.Sprintf("The sandbox keeps its version. Take it with `draftbox cp %[1]s:PATH DEST`, or drop it with `draftbox exec %[1]s -- rm -r PATH`.", r.Name)
}

func (w writtenBack) refusal(r record) *api.Error {
	message, hint := w.problem(r)
	return api.Errorf(api.CodeUnapplied, "sandbox %s holds writes to a mount that the host lacks: %s", r.Name, message).
		Hintf("%s `draftbox rm -f %s` drops them all.", hint, r.Name)
}

// writeBack brings the writes to a sandbox's rw mounts to the host. It needs no lock.
func (s *Service) writeBack(b *box) (all []writtenBack) {
	r := b.row()
	if !r.writesBack() {
		return nil
	}
	if m, err := s.machineOf(r); err == nil && m.Managed() {
		defer m.Hold()()
	}
	b.sending.mu.Lock()
	defer b.sending.mu.Unlock()
	bases, err := s.mountBases(r)
	if err != nil {
		return []writtenBack{{base: &draft.MountBase{Guest: "/"}, err: err}}
	}
	for _, base := range bases {
		back := s.writeBackMount(r, base)
		s.warn("write a mount back", back.err)
		all = append(all, back)
	}
	return all
}

// writeBackMount brings base up to date, and needs the lock of the box's mounts.
func (s *Service) writeBackMount(r record, base *draft.MountBase) (back writtenBack) {
	for range backTries {
		if back = (writtenBack{base: base}); base.Writable {
			back.err = s.tryWriteBack(r, &back)
		}
		if !api.IsCode(back.err, api.CodeConflict) && !api.IsCode(back.err, api.CodeUnavailable) && !api.IsCode(back.err, "draft_changed") {
			break
		}
	}
	return back
}

func (s *Service) tryWriteBack(r record, back *writtenBack) error {
	written, err := s.mountWritten(r, back.base)
	if written {
		err = s.storeCutOff(r, back.base)
	} else if err == nil && back.base.CutOff {
		back.base.CutOff = false
		err = s.Store.Write(putMountBase(r, back.base))
	}
	if back.blind = err != nil; back.blind || !written {
		return err
	}
	if err := fault.At("writeback.begin"); err != nil {
		return err
	}
	source, err := s.sourceOf(r, back.base)
	if err != nil {
		return err
	}
	stack, err := s.layers.Stack(r.ID, back.base.Top)
	if err != nil {
		return err
	}
	// The base changes only with what is stored.
	next := back.base.Clone()
	w, err := source.WriteBack(s.ctx, s.mountWrites(r, next), stack, next)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.Fetch(s.ctx, s.Home.Blobs(r.ID), min(roomIn(s.Home.State), roomIn(source.Dir))/2); err != nil {
		return err
	}
	if err := s.writeMount(r, source, w, next); err != nil {
		return err
	}
	*back.base, back.done = *next, w
	return nil
}

// storeCutOff stores that the machine has lost writes, since its own mark of that lasts only until the next run.
func (s *Service) storeCutOff(r record, base *draft.MountBase) error {
	cutOff, err := machine.Call(s.ctx, s.Machine, r.ID, wire.WasCutOff, r.ID)
	if !cutOff || base.CutOff {
		return err
	}
	base.CutOff = true
	return s.Store.WriteDurably(putMountBase(r, base))
}

// roomIn leaves it to the writes to tell where the free space is not known.
func roomIn(dir string) int64 {
	if free, err := freeBytes(dir); err == nil {
		return free
	}
	return math.MaxInt64
}

// mountWritten spares a mount that was never written the need for its source to exist.
func (s *Service) mountWritten(r record, base *draft.MountBase) (bool, error) {
	some := errors.New("there is a write")
	err := s.mountWrites(r, base).Scan(s.ctx, func(tree.Entry) error { return some })
	switch {
	case errors.Is(err, some):
		return true, nil
	case api.IsCode(err, wire.CodeNotFound):
		// The sandbox never started, or its folder is gone with all its writes.
		return false, nil
	}
	return err == nil && len(base.Overrides) > 0, err
}

// writeMount carries out the steps, all or none, and with them stores the base.
func (s *Service) writeMount(r record, source draft.Mount, w *draft.WriteBack, base *draft.MountBase) error {
	commit := func(written map[string]project.Written, also func(store.Tx) error) error {
		w.Done(func(path string) tree.Entry { return written[path].Entry })
		return s.Store.WriteDurably(together(putMountBase(r, base), also))
	}
	if w.Idle() {
		return nil
	} else if len(w.Steps) == 0 {
		return commit(nil, nil)
	}
	plan := project.Plan{Barred: source.Barred(), Open: w.Open, Placeholder: gitrepo.NewCheckout(hostpath.This, source.Dir).IsPlaceholder}
	for _, step := range w.Steps {
		plan.Steps = append(plan.Steps, project.Step{Path: step.Path, Before: step.Before.Entry, After: step.After.Entry})
	}
	release, err := s.takeTurn(source.Dir)
	if err != nil {
		return err
	}
	defer release()
	// Again, now that no other sandbox's writes can put a link in the way.
	if _, err := s.sourceOf(r, base); err != nil {
		return err
	}
	return s.writeJournalled(s.ctx, r.ID, source.Dir, plan, commit)
}
