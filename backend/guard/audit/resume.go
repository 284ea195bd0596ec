package audit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// begunSetting tells a log that lost its entries and its anchor from a new one.
const begunSetting = "audit"

// resume finds where the log goes on. The anchor is about to move, so what it
// shows to be wrong must pass into the chain.
func (l *Log) resume(ctx context.Context) error {
	must, synced, anchorErr := l.anchor.read()
	if anchorErr != nil && !errors.Is(anchorErr, errNoAnchor) {
		return anchorErr
	}
	var err error
	if l.tip, err = lastUpTo(ctx, l.store.Queries, math.MaxInt64); err != nil {
		return err
	}
	if anchorErr != nil {
		return l.begin(ctx)
	}
	found, err := lastUpTo(ctx, l.store.Queries, must.Seq)
	switch {
	case err != nil:
		return err
	case l.tip.Seq < must.Seq:
		// The numbers go on from the anchor, so the gap stays.
		l.tip = must
	case found != must:
		return l.broken(fmt.Sprintf("entry %d was not the one that the anchor named", must.Seq))
	}
	l.unsynced.raise()
	return l.anchor.open(l.tip, synced)
}

// begin makes the anchor of a log that has none.
func (l *Log) begin(ctx context.Context) error {
	_, err := l.store.GetSetting(ctx, begunSetting)
	switch {
	case err == nil || l.tip.Seq > 0:
		return l.unanchored()
	case !store.IsMissing(err):
		return err
	}
	if err := l.anchor.create(mark{}); err != nil {
		return err
	}
	return l.store.PutSetting(ctx, db.PutSettingParams{Name: begunSetting, Value: "begun"})
}

func (l *Log) unanchored() error {
	return l.broken(errNoAnchor.Error() + ", so entries before it may have been cut off")
}

// broken records a fault for good, and anchors the log afresh.
func (l *Log) broken(what string) error {
	var anchorErr error
	err := l.store.WriteDurably(func(tx store.Tx) error {
		tx.After(func(committed bool) {
			if committed {
				anchorErr = l.anchor.create(l.tip)
			}
		})
		return l.Append(tx, api.AuditEntry{Type: api.AuditBroken, By: api.ByManager, Detail: api.Text(what)})
	})
	return errors.Join(err, anchorErr)
}

// lastUpTo returns the last entry with at most that number.
func lastUpTo(ctx context.Context, queries *db.Queries, seq int64) (mark, error) {
	rows, err := queries.ListAuditBack(ctx, db.ListAuditBackParams{Seq: seq, Limit: 1})
	if len(rows) == 0 || rows[0].Seq < 1 {
		return mark{}, err
	}
	return mark{rows[0].Seq, hashOf(rows[0])}, err
}
