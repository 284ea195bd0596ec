// Package audit keeps the record of who did what: entries that are only ever
// added, each holding the hash of the one before, and an anchor outside the
// database that says where they end.
package audit

import (
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const (
	// batchDelay is how long a noted entry waits for others.
	batchDelay = 100 * time.Millisecond
	// syncDelay is how long an entry may be at the mercy of a power cut.
	syncDelay = 5 * time.Second
)

// Log is the audit log of one home.
type Log struct {
	store  *store.Store
	warn   func(doing string, err error)
	anchor anchor
	queue  queue
	// tip is the last entry. Only transactions use it, and they take turns.
	tip mark

	noted, skipped, unsynced signal
	stop                     context.CancelFunc
	background               sync.WaitGroup
}

// signal holds one wake-up at most.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Open continues the log in s, whose anchor is at path. Warn hears of what fails in the background.
func Open(ctx context.Context, s *store.Store, path string, warn func(doing string, err error)) (*Log, error) {
	l := &Log{
		store: s, warn: warn, anchor: anchor{path: path, boot: bootID()},
		noted: make(signal, 1), skipped: make(signal, 1), unsynced: make(signal, 1),
	}
	if err := l.resume(ctx); err != nil {
		l.anchor.close()
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.after(ctx, l.noted, batchDelay, l.writeQueue)
	l.after(ctx, l.skipped, window, l.Flush)
	l.after(ctx, l.unsynced, syncDelay, l.sync)
	return l, nil
}

// after does work a while after each wake-up.
func (l *Log) after(ctx context.Context, wake signal, delay time.Duration, work func() error) {
	l.background.Go(func() {
		for {
			select {
			case <-wake:
			case <-ctx.Done():
				return
			}
			select {
			case <-time.After(delay):
				l.warn("write the audit log", work())
			case <-ctx.Done():
				return
			}
		}
	})
}

// Close writes what waits, and makes the log safe from a power cut.
func (l *Log) Close() error {
	l.stop()
	l.background.Wait()
	defer l.anchor.close()
	return errors.Join(l.Flush(), l.sync())
}

// Append adds an entry as part of the change that it tells of.
func (l *Log) Append(tx store.Tx, e api.AuditEntry) error {
	return l.insert(tx, tidy(e))
}

// insert takes along what waits in the queue, which happened first.
func (l *Log) insert(tx store.Tx, entries ...api.AuditEntry) error {
	before := l.tip
	tx.After(func(committed bool) {
		if l.queue.settle(committed); !committed {
			l.tip = before
			return
		}
		l.warn("write the audit log's anchor", l.anchor.advance(l.tip))
		l.unsynced.raise()
	})
	for _, e := range append(l.queue.take(), entries...) {
		e.Format, e.Seq, e.Prev = api.AuditFormat, l.tip.Seq+1, l.tip.Hash
		record, err := encode(e)
		if err != nil {
			return err
		}
		next := mark{e.Seq, api.AuditHash(record)}
		hash, _ := hex.DecodeString(next.Hash)
		if err := tx.InsertAudit(tx.Ctx, db.InsertAuditParams{Seq: e.Seq, Record: record, Hash: hash}); err != nil {
			return err
		}
		l.tip = next
	}
	return nil
}

// Note adds an entry soon, and never waits for the database. Past so many of
// one type and sandbox in a minute, entries are only counted.
func (l *Log) Note(e api.AuditEntry, perMinute int) {
	if l.queue.add(tidy(e), perMinute) {
		l.noted.raise()
	} else {
		l.skipped.raise()
	}
}

// Flush writes all that was noted.
func (l *Log) Flush() error {
	l.queue.tellSkipped()
	return l.writeQueue()
}

func (l *Log) writeQueue() error {
	if l.queue.empty() {
		return nil
	}
	return l.store.Write(func(tx store.Tx) error { return l.insert(tx) })
}

// sync lets the anchor vouch for entries only once they are on the disk.
func (l *Log) sync() error {
	latest, synced := l.anchor.marks()
	if latest == synced {
		return nil
	}
	if err := l.store.Sync(); err != nil {
		return err
	}
	return l.anchor.vouch(latest)
}
