package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const defaultCollectAge = 24 * time.Hour

// Collect removes the stopped sandboxes that have not been used for a while,
// and never one whose draft holds work. Then it deletes the bases that none uses.
func (s *Service) Collect(ctx context.Context, caller auth.Caller, request api.Collect) ([]api.Collected, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	age := defaultCollectAge
	if err := parseInto("older_than", request.OlderThan, profile.ParseDuration, &age); err != nil {
		return nil, err
	}
	cutoff := time.Now().Add(-age)
	boxes := s.boxes()
	slices.SortFunc(boxes, func(a, b *box) int { return a.row().CreatedAt.Compare(b.row().CreatedAt) })
	list := []api.Collected{}
	for _, b := range boxes {
		if request.Only != nil && !slices.Contains(request.Only, b.row().Name) {
			continue
		}
		collected, err := s.collect(ctx, b, cutoff, request.DryRun)
		if err != nil {
			return nil, err
		}
		if collected != nil {
			list = append(list, *collected)
		}
	}
	if request.DryRun {
		return list, nil
	}
	err := s.images.Collect()
	for _, m := range s.Machine.All() {
		if m.On() {
			err = cmp.Or(err, s.collectLayers(ctx, m, 0))
		}
	}
	return list, err
}

// collect returns nil for a sandbox that runs, or was used after cutoff.
func (s *Service) collect(ctx context.Context, b *box, cutoff time.Time, dryRun bool) (*api.Collected, error) {
	if b.row().State == api.Creating {
		// It is locked for as long as its setup takes.
		return nil, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.row()
	if r.State != api.Stopped || r.CreatedAt.After(cutoff) {
		return nil, nil
	}
	last, err := s.Store.ListRuns(ctx, db.ListRunsParams{SandboxID: r.ID, Limit: 1})
	var run api.Run
	if err != nil || len(last) > 0 && (json.Unmarshal(last[0], &run) != nil || run.EndedAt == nil || run.EndedAt.After(cutoff)) {
		return nil, err
	}
	// A start, a copy or an apply is a use too, and leaves no run.
	events, err := s.events.About(ctx, r.ID, time.Now(), 1)
	if err != nil || len(events) > 0 && events[0].Time.After(cutoff) {
		return nil, err
	}
	if !s.isOn(r) {
		return &api.Collected{Name: r.Name, KeptFor: "a draft on machine " + r.machineName() + ", which is not running"}, nil
	}
	// The size is only for the report.
	sample, _ := machine.Call(ctx, s.Machine, r.ID, wire.SampleSandbox, r.ID)
	c := &api.Collected{Name: r.Name, KeptFor: s.workIn(ctx, b), DiskBytes: sample.Disk}
	if c.Removed = c.KeptFor == ""; c.Removed && !dryRun {
		return c, s.remove(b, nil)
	}
	return c, ctx.Err()
}

// workIn names what would be lost with a sandbox, or is "".
func (s *Service) workIn(ctx context.Context, b *box) string {
	if s.settle(b) != nil {
		return "a restore that has not finished"
	}
	if s.refuseUnsent(ctx, b) != nil {
		return "files that only its mirror has"
	}
	if s.refuseNotBack(b) != nil {
		return "writes to a mount that the host lacks"
	}
	summary, err := s.summarise(ctx, b)
	if r := b.row(); r.Project == "" {
		err = s.writes(r).Scan(ctx, func(tree.Entry) error {
			summary.Held++
			return nil
		})
	}
	named, namedErr := s.namedSnapshots(b.row())
	switch err = cmp.Or(err, namedErr); {
	case err != nil:
		return "a draft that cannot be read: " + err.Error()
	case summary.Changes > 0:
		return phrase.Count(summary.Changes, "unapplied change")
	case summary.Commits:
		return "unapplied commits"
	case summary.Held > 0:
		return phrase.Count(summary.Held, "write") + " that cannot be applied"
	case s.refuseOverwritten(b.row()) != nil:
		return "your version of files that an apply overwrote"
	case named > 0:
		return phrase.Count(named, "named snapshot")
	}
	return ""
}
