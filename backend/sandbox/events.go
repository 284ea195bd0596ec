package sandbox

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// tell records an event that goes with no other write.
func (s *Service) tell(about auth.Target, e api.Event) {
	s.warn("record the event "+e.Type, s.Store.Write(func(tx store.Tx) error { return s.events.Add(tx, about, e) }))
}

// Subscription is a caller's place among those who follow events.
type Subscription struct {
	// SandboxID is "" for all of them.
	SandboxID string
	// Leave must be called at its end.
	Leave func()
}

// Subscribe narrows events to one sandbox, unless name is "". With watch,
// questions wait for the caller's answer.
func (s *Service) Subscribe(caller auth.Caller, name string, watch bool) (Subscription, error) {
	if err := caller.May(auth.Decide); watch && err != nil {
		return Subscription{}, err
	}
	id, err := s.sandboxID(caller, name)
	if err != nil || !watch {
		return Subscription{id, func() {}}, err
	}
	return Subscription{id, s.desk.Watch(id)}, nil
}

// LastEvent returns the sequence number from which a subscriber sees only what is new.
func (s *Service) LastEvent(ctx context.Context, caller auth.Caller) (int64, error) {
	if err := caller.May(auth.Look); err != nil {
		return 0, err
	}
	return s.events.Last(ctx)
}

// FollowEvents sends the events after a sequence number until ctx ends.
func (s *Service) FollowEvents(ctx context.Context, caller auth.Caller, after int64, send func(api.Event) error) error {
	return s.events.Follow(ctx, caller, after, func(e api.Event) error { return send(shownEvent(caller, e)) })
}

const maxEventPaths = 20

// Activity returns a sandbox's runs and other events, newest first. Unless
// before is zero, they are those from before that time.
func (s *Service) Activity(ctx context.Context, caller auth.Caller, name string, before time.Time, limit int) ([]api.Activity, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	// The database's times end in 2262.
	if end := time.Unix(0, math.MaxInt64); before.IsZero() || before.After(end) {
		before = end
	} else if before.Unix() < 0 {
		before = time.Unix(0, 0)
	}
	id := b.row().ID
	records, err := s.Store.ListRunsBefore(ctx, db.ListRunsBeforeParams{SandboxID: id, StartedAt: before.UnixNano(), Limit: int64(limit)})
	if err != nil {
		return nil, err
	}
	list := []api.Activity{}
	for _, record := range records {
		var run api.Run
		if err := json.Unmarshal(record, &run); err != nil {
			return nil, err
		}
		run = shownRun(caller, s.withDenials(ctx, id, run))
		list = append(list, api.Activity{Time: run.StartedAt, Run: &run})
	}
	events, err := s.events.About(ctx, id, before, limit)
	for _, event := range events {
		list = append(list, api.Activity{Time: event.Time, Event: new(shownEvent(caller, event))})
	}
	slices.SortStableFunc(list, func(a, b api.Activity) int { return b.Time.Compare(a.Time) })
	return list[:min(len(list), limit)], err
}

// firstPaths names, for an event, the first of the changes that it tells of.
func firstPaths(changes []api.Change) (paths []api.Text) {
	for _, c := range changes {
		if len(paths) < maxEventPaths && !slices.Contains(paths, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}
