// Package event records what happens, and lets subscribers follow it from any point.
package event

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const page = 256

// Log is the sequence of events.
type Log struct {
	// Added, unless it is nil, hears of each event within its transaction.
	Added func(api.Event)
	// Audit, unless it is nil, records each event within its transaction.
	Audit func(store.Tx, auth.Target, api.Event, *api.Run) error
	// Shared, unless it is nil, says whether an agent sees a sandbox that it did not make.
	Shared func(caller auth.Caller, sandboxID string) bool

	store *store.Store

	mu   sync.Mutex
	next chan struct{}
}

// NewLog returns the log that lies in s.
func NewLog(s *store.Store) *Log { return &Log{store: s, next: make(chan struct{})} }

// Add records an event about a sandbox, as part of the change that it tells of.
func (l *Log) Add(tx store.Tx, about auth.Target, e api.Event) error {
	return l.AddOfRun(tx, about, e, nil)
}

// AddOfRun is [Log.Add] for the start or the end of a run, which the audit log tells in full.
func (l *Log) AddOfRun(tx store.Tx, about auth.Target, e api.Event, run *api.Run) error {
	e.Time = time.Now().UTC()
	record, err := json.Marshal(e)
	if err != nil {
		return err
	}
	// Subscribers may wake early: their query waits for the one connection.
	defer l.wake()
	if l.Added != nil {
		l.Added(e)
	}
	if l.Audit != nil {
		if err := l.Audit(tx, about, e, run); err != nil {
			return err
		}
	}
	return tx.InsertEvent(tx.Ctx, db.InsertEventParams{
		Project: about.Project, SandboxBy: about.CreatedBy, SandboxID: sql.NullString{String: e.SandboxID, Valid: e.Run == ""}, Record: record,
	})
}

// About returns a sandbox's last events before a time, newest first, without those of its runs.
func (l *Log) About(ctx context.Context, sandbox string, before time.Time, limit int) (events []api.Event, _ error) {
	query := db.ListEventsAboutParams{SandboxID: sql.NullString{String: sandbox, Valid: true}, Seq: math.MaxInt64, Limit: page}
	for {
		rows, err := l.store.ListEventsAbout(ctx, query)
		for _, row := range rows {
			var e api.Event
			if err := json.Unmarshal(row.Record, &e); err != nil {
				return nil, err
			}
			if e.Seq, query.Seq = row.Seq, row.Seq; e.Time.Before(before) {
				events = append(events, e)
			}
		}
		if len(rows) < page || len(events) >= limit {
			return events[:min(len(events), limit)], err
		}
	}
}

func (l *Log) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.next)
	l.next = make(chan struct{})
}

// Last returns the sequence number of the newest event.
func (l *Log) Last(ctx context.Context) (int64, error) { return l.store.LastEvent(ctx) }

// Follow sends the events after a sequence number that caller may see, until
// ctx ends or send fails. A slow subscriber holds up nobody.
func (l *Log) Follow(ctx context.Context, caller auth.Caller, after int64, send func(api.Event) error) error {
	for {
		l.mu.Lock()
		next := l.next
		l.mu.Unlock()
		rows, err := l.store.ListEvents(context.WithoutCancel(ctx), db.ListEventsParams{Seq: after, Limit: page})
		if err == nil && len(rows) > 0 && rows[0].Seq > after+1 {
			err = send(api.Event{Seq: rows[0].Seq - 1, Time: time.Now().UTC(), Type: api.EventGap})
		}
		for _, row := range rows {
			after = row.Seq
			sees := caller.Sees(auth.Target{Project: row.Project, CreatedBy: row.SandboxBy})
			if err != nil || !sees && l.Shared == nil {
				continue
			}
			var e api.Event
			if err = json.Unmarshal(row.Record, &e); err == nil && (sees || l.Shared(caller, e.SandboxID)) {
				e.Seq = row.Seq
				err = send(e)
			}
		}
		if err != nil {
			return err
		}
		if len(rows) < page {
			select {
			case <-next:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// Prune forgets up to batch of the events that are older than those to keep.
func (l *Log) Prune(ctx context.Context, keep, batch int) (more bool, _ error) {
	last, err := l.Last(ctx)
	if err != nil {
		return false, err
	}
	oldest, err := l.store.ListEvents(ctx, db.ListEventsParams{Limit: 1})
	if err != nil || len(oldest) == 0 {
		return false, err
	}
	// The newest always stays, since the numbers go on from it.
	end, batchEnd := last-int64(max(keep, 1)), oldest[0].Seq+int64(batch)-1
	return batchEnd < end, l.store.PruneEvents(ctx, min(end, batchEnd))
}
