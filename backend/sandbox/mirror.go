package sandbox

import (
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
	"github.com/draftbox-dev/draftbox/backend/project/mirror"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

const (
	// mirrorEvery is the least rest between two passes. A slow one is followed by
	// mirrorRest times its own length, up to mirrorAtLeast.
	mirrorEvery   = 300 * time.Millisecond
	mirrorRest    = 10
	mirrorAtLeast = 10 * time.Second
)

// mirroring is a sandbox's open mirror. The box's lock guards it.
type mirroring struct {
	*mirror.Mirror
	// seen is the draft as the last whole pass found it.
	seen stamp
}

// OpenMirror has a host folder kept the same as a draft, and brings the two in line now.
func (s *Service) OpenMirror(ctx context.Context, caller auth.Caller, ref Ref, request api.OpenMirror) (result api.Mirror, _ error) {
	b, err := s.lockToWork(caller, auth.Apply, ref)
	if err != nil {
		return result, err
	}
	result, err = s.openMirror(ctx, b)
	if b.mu.Unlock(); err == nil && request.Launch {
		result.Editor, err = program.Finder{b.row().Project, string(result.Path)}.OpenInWindow(string(result.Path))
	}
	return result, err
}

func (s *Service) openMirror(ctx context.Context, b *box) (result api.Mirror, _ error) {
	r := b.row()
	if err := r.usable("open"); err != nil {
		return result, err
	}
	if r.Project == "" {
		return result, api.Errorf(api.CodeWrongState, "cannot open sandbox %s: it has no project", r.Name).Hintf("Copy files out with `draftbox cp %s:PATH .`.", r.Name)
	}
	m := b.mirror.Load()
	if m == nil {
		m = s.mirrorOf(r)
	}
	if err := m.Make(); err != nil {
		return result, explain(err, "cannot make the mirror's folder")
	}
	if b.mirror.Load() == nil {
		s.keepMirroring(b, m)
	}
	report, err := s.mirrorPass(ctx, b, mirror.Sides{Patient: true, Retry: true})
	if err != nil {
		return result, explain(err, "cannot mirror sandbox "+r.Name)
	}
	return m.api(report), nil
}

func (s *Service) mirrorOf(r record) *mirroring {
	return &mirroring{Mirror: mirror.At(s.Home.Mirror(r.ID), r.Name)}
}

func (m *mirroring) api(report mirror.Report) api.Mirror {
	return api.Mirror{Path: api.Text(m.Path()), Held: orEmpty(report.Held[:min(len(report.Held), maxListed)])}
}

// Mirror returns a draft's mirror, after bringing the two in line.
func (s *Service) Mirror(ctx context.Context, caller auth.Caller, name string) (api.Mirror, error) {
	b, err := s.lockAsleep(caller, auth.Apply, Ref{Name: name})
	if err != nil {
		return api.Mirror{}, err
	}
	defer b.mu.Unlock()
	report, err := s.mirrorPass(ctx, b, mirror.Sides{Patient: true})
	if report.Gone {
		return api.Mirror{}, api.Errorf(api.CodeNotFound, "sandbox %s has no mirror", b.row().Name).Hintf("Make one with `draftbox open %s`.", b.row().Name)
	}
	result := b.mirror.Load().api(report)
	if err != nil {
		result.Problem = err.Error()
	}
	return result, nil
}

// CloseMirror brings in a mirror's last edits, and removes its folder.
func (s *Service) CloseMirror(ctx context.Context, caller auth.Caller, ref Ref) error {
	b, err := s.lock(caller, auth.Apply, ref)
	if err != nil {
		return err
	}
	defer b.mu.Unlock()
	if err := s.refuseUnsent(ctx, b); err != nil {
		return err
	}
	return s.removeMirror(b)
}

func (s *Service) removeMirror(b *box) error {
	if b.mirror.Swap(nil) == nil && !mirror.Exists(s.Home.Mirror(b.row().ID)) {
		return nil
	}
	return mirror.Remove(s.Home.Mirror(b.row().ID))
}

// refuseUnsent brings in a mirror's edits, and fails if its folder still has the only copy of one.
func (s *Service) refuseUnsent(ctx context.Context, b *box) error {
	report, err := s.mirrorPass(ctx, b, mirror.Sides{Patient: true, Retry: true, OnlyIfEdited: true})
	var refusal *api.Error
	switch name := b.row().Name; {
	case err != nil:
		refusal = api.Errorf(api.CodeUnapplied, "cannot bring in the edits in sandbox %s's mirror: %v", name, err)
	case len(report.Unsent) > 0:
		refusal = api.Errorf(api.CodeUnapplied, "sandbox %s's mirror holds %s that the draft lacks, such as %.200q: %s",
			name, phrase.Count(len(report.Unsent), "path"), report.Unsent[0].Path, report.Unsent[0].Reason)
	case report.Waiting:
		refusal = api.Errorf(api.CodeUnapplied, "sandbox %s's mirror is still being written to", name)
	default:
		return nil
	}
	return refusal.Hintf("Move what you need out of %s, and delete the rest. `draftbox rm -f %s` drops it with the sandbox.", b.mirror.Load().Path(), b.row().Name)
}

// resumeMirror takes up a mirror that an earlier manager left.
func (s *Service) resumeMirror(b *box) {
	if r := b.row(); mirror.Exists(s.Home.Mirror(r.ID)) {
		s.keepMirroring(b, s.mirrorOf(r))
	}
}

// keepMirroring polls, since neither a draft nor every host's file system tells of its changes.
func (s *Service) keepMirroring(b *box, m *mirroring) {
	b.mirror.Store(m)
	s.spawn(func() {
		for rest, failed := mirrorEvery, false; ; {
			select {
			case <-time.After(rest):
			case <-s.ctx.Done():
				return
			}
			b.mu.Lock()
			if b.mirror.Load() != m {
				b.mu.Unlock()
				return
			}
			r, began := b.row(), time.Now()
			if !s.isOn(r) {
				b.mu.Unlock()
				continue
			}
			still := r.State == api.Stopped && r.Frozen != nil && m.seen == b.stamp()
			_, err := s.mirrorPass(s.ctx, b, mirror.Sides{OnlyIfEdited: still})
			if b.mu.Unlock(); !failed && r.Pending == "" {
				s.warn("mirror a draft", err)
			}
			rest, failed = min(max(mirrorEvery, mirrorRest*time.Since(began)), mirrorAtLeast), err != nil
		}
	})
}

// takeEdits lets whatever comes next see what the user has saved. It needs the
// box's lock. An edit that fails stays in the folder, where nothing replaces it.
func (s *Service) takeEdits(b *box) {
	_, err := s.mirrorPass(s.ctx, b, mirror.Sides{Patient: true, OnlyIfEdited: true})
	s.warn("bring in a mirror's edits", err)
}

// lockAndTakeEdits takes no lock where there is no mirror.
func (s *Service) lockAndTakeEdits(b *box) {
	if b.mirror.Load() != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		s.takeEdits(b)
	}
}

// mirrorPass needs the box's lock. Without a mirror, its report says Gone.
func (s *Service) mirrorPass(ctx context.Context, b *box, sides mirror.Sides) (mirror.Report, error) {
	m := b.mirror.Load()
	if m == nil {
		return mirror.Report{Gone: true}, nil
	}
	r, before := b.row(), b.stamp()
	if err := r.usable("mirror"); err != nil {
		return mirror.Report{}, err
	}
	d := &mirroredDraft{s: s, r: r}
	defer d.close()
	sides.Look, sides.Writer, sides.Rule = d.look, d, s.live(ctx, r).Unmirrored()
	report, err := m.Sync(ctx, sides)
	if report.Edited {
		b.touches.Add(1)
	}
	if err == nil && !report.Skipped {
		m.seen = before
	}
	for _, note := range report.Notes {
		s.Log.Info(note, "sandbox", r.Name)
	}
	return report, err
}
