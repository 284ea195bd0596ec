package sandbox

import (
	"context"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// listDelay spares a sandbox for one short command the listing of its base.
const listDelay = 100 * time.Millisecond

// baseListing is the taking of a live base's listing, in the background. Its zero
// value is one that has been taken.
type baseListing struct {
	mu    sync.Mutex
	hurry func()
	stop  context.CancelFunc
	done  chan struct{}
}

func (l *baseListing) cancel() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stop != nil {
		l.stop()
	}
}

// await starts the listing now, and waits until it is stored or ctx ends.
func (l *baseListing) await(ctx context.Context) error {
	l.mu.Lock()
	hurry, done := l.hurry, l.done
	l.mu.Unlock()
	if done == nil {
		return nil
	}
	hurry()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitBriefly lets a small project's listing finish before the user can touch it.
func (l *baseListing) awaitBriefly(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	_ = l.await(ctx)
}

func (s *Service) listBase(b *box) {
	r := b.row()
	if r.Project == "" || r.Frozen != nil {
		return
	}
	ctx, stop := context.WithCancel(s.ctx)
	wait, hurry := context.WithTimeout(ctx, listDelay)
	done := make(chan struct{})
	b.listing.mu.Lock()
	b.listing.hurry, b.listing.stop, b.listing.done = hurry, stop, done
	b.listing.mu.Unlock()
	s.spawn(func() {
		defer close(done)
		defer stop()
		<-wait.Done()
		if base := draft.NewBase(r.CreatedAt); ctx.Err() == nil && base.List(ctx, s.live(ctx, r)) == nil {
			s.warn("store a base's listing", s.Store.Write(putBase(r.ID, base)))
		}
	})
	if r.AfterRun == "" {
		b.listing.awaitBriefly(s.ctx)
	}
}

func putBase(id string, base *draft.Base) func(store.Tx) error {
	return func(tx store.Tx) error {
		record, err := base.Marshal()
		if err != nil {
			return err
		}
		return tx.PutBase(tx.Ctx, db.PutBaseParams{ID: id, Record: record})
	}
}

// base returns what is stored so far.
func (s *Service) base(r record) (*draft.Base, error) {
	record, err := s.Store.GetBase(context.Background(), r.ID)
	if store.IsMissing(err) {
		return draft.NewBase(r.CreatedAt), nil
	} else if err != nil {
		return nil, err
	}
	return draft.UnmarshalBase(record)
}
