package sandbox

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// box is a sandbox in memory.
type box struct {
	// mu is held for each change of state, start of a run, apply and discard.
	mu boxLock
	// current is replaced under mu, and read without it.
	current atomic.Pointer[record]
	// starts counts the starts, so that news of an earlier one's end is ignored.
	starts  atomic.Int64
	listing baseListing
	// next goes with the first start.
	next []wire.Next

	network boxNetwork
	secrets boxSecrets
	tools   boxTools

	// judging counts the commands that wait for a verdict.
	judging atomic.Int64

	queue runQueue

	agent boxAgent

	owners presence
	// mirror is replaced under mu, and is nil unless one is open.
	mirror atomic.Pointer[mirroring]

	snapshots snapshotting
	weight    weight

	openings openings

	sending sending

	// rewriting is held from an edit's read to its write, and is taken before mu.
	rewriting sync.Mutex

	meter meter
	tally atomic.Pointer[tally]
	// touches counts the runs that ended and the files that were written.
	touches atomic.Int64
	// toMeasure and toCount are set while an overview's job waits or runs.
	toMeasure, toCount atomic.Bool
}

func newBox(r record) *box {
	b := new(box)
	b.current.Store(&r)
	b.owners.seen()
	return b
}

func (b *box) row() record { return *b.current.Load() }

func (b *box) api() api.Sandbox {
	sandbox := b.row().api()
	sandbox.Queued, sandbox.Agent = b.queue.length(), b.agentNow(sandbox.Agent)
	return sandbox
}

// update is one change to a sandbox's row.
type update struct {
	edit func(*record)
	// event has no Type where there is nothing to tell.
	event api.Event
	// also is written in the same transaction.
	also    func(store.Tx) error
	durable bool
}

// save needs the box's lock.
func (s *Service) save(b *box, u update) error {
	r := b.row()
	r.Version++
	if u.edit != nil {
		u.edit(&r)
	}
	if r.Pending != b.row().Pending {
		r.rewinds++
	}
	encoded, err := json.Marshal(r.config)
	if err != nil {
		return err
	}
	write := s.Store.Write
	if u.durable {
		write = s.Store.WriteDurably
	}
	err = write(func(tx store.Tx) error {
		err := tx.UpdateSandbox(tx.Ctx, db.UpdateSandboxParams{
			ID: r.ID, State: string(r.State), Version: r.Version, AfterRun: string(r.AfterRun), FirstRun: r.FirstRun, Staging: r.Staging, Config: encoded,
		})
		if err == nil && u.also != nil {
			err = u.also(tx)
		}
		if err == nil && u.event.Type != "" {
			err = s.events.Add(tx, r.target(), b.signed(u.event))
		}
		return err
	})
	if err == nil {
		b.current.Store(&r)
	}
	return err
}
