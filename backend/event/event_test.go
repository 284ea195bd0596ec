package event

import (
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
)

func TestFollowTellsOfAGapAndCrossesPages(t *testing.T) {
	const forgotten, total = 10, 3 * page
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	log := NewLog(s)
	err = s.Write(func(tx store.Tx) (err error) {
		for range total {
			err = errors.Join(err, log.Add(tx, auth.Target{}, api.Event{Type: api.EventRunEnded}))
		}
		return errors.Join(err, tx.PruneEvents(tx.Ctx, forgotten))
	})
	if err != nil {
		t.Fatal(err)
	}
	next := int64(forgotten)
	err = log.Follow(t.Context(), auth.Owner, 2, func(e api.Event) error {
		if e.Seq != next || (e.Type == api.EventGap) != (next == forgotten) {
			t.Fatalf("in place of %d got %+v", next, e)
		}
		if next++; next > total {
			return io.EOF
		}
		return nil
	})
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}
