package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const piece = 256 << 10

var testPace = Pace{Lead: 4 * piece, Viewer: 2 * time.Second, Owner: 30 * time.Second}

// fill writes pieces as a run's pump does, each made of its own number.
func fill(t *testing.T, l *Log, pieces int) {
	t.Helper()
	for i := range pieces {
		l.Wait(nil)
		if err := l.Write(wire.Frame{Kind: wire.Stdout, Payload: bytes.Repeat([]byte{byte(i)}, piece)}); err != nil {
			t.Error(err)
		}
	}
	_ = l.Close()
}

func writtenAt(at int64, data []byte) bool {
	for len(data) > 0 {
		n := min(len(data), int(piece-at%piece))
		if bytes.Count(data[:n], []byte{byte(at / piece)}) != n {
			return false
		}
		at, data = at+int64(n), data[n:]
	}
	return true
}

// drain checks that each byte is the one that was written at its offset.
func drain(t *testing.T, r *Reader) (read, missed int64) {
	t.Helper()
	defer r.Close()
	for {
		at := r.Offset()
		f, err := r.Next(t.Context())
		switch {
		case errors.Is(err, io.EOF):
			return read, missed
		case err != nil:
			t.Fatal(err)
		case f.Kind == wire.Gap:
			missed += f.Number()
		case !writtenAt(at, f.Payload):
			t.Fatalf("wrong bytes at offset %d", at)
		default:
			read += int64(len(f.Payload))
		}
		r.Consumed(r.Offset())
	}
}

func TestWhoHoldsACommandUp(t *testing.T) {
	const pieces = 60
	for name, c := range map[string]struct {
		owner, reconnects bool
		pause             time.Duration
		whole             bool
	}{
		"a viewer who pauses":        {false, false, time.Second, true},
		"a viewer who stops":         {false, false, time.Minute, false},
		"an owner who stops":         {true, false, 24 * time.Hour, true},
		"an owner who reconnects":    {true, true, 29 * time.Second, true},
		"an owner who is away, long": {true, true, time.Minute, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := New(t.TempDir(), testPace, c.owner)
				r := l.NewReader(0, true, c.owner)
				go fill(t, l, pieces)
				if c.reconnects {
					r.Close()
				}
				<-time.After(c.pause) // on the bubble's clock
				if c.reconnects {
					r = l.NewReader(0, true, true)
				}
				if read, missed := drain(t, r); read+missed != pieces*piece || (missed == 0) != c.whole {
					t.Errorf("read %d bytes and missed %d", read, missed)
				}
			})
		})
	}
}

func TestAStalledScreenSkipsToThePresent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pieces = 20
		l := New(t.TempDir(), testPace, false)
		r := l.NewReader(0, true, false)
		r.WithWindow()
		go fill(t, l, pieces)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var err error
		for err == nil {
			_, err = r.Next(ctx)
		}
		if !errors.Is(err, context.DeadlineExceeded) || r.Offset() != testPace.Lead {
			t.Fatalf("with nothing consumed, it got %d bytes and then %v", r.Offset(), err)
		}
		r.Consumed(r.Offset())
		if read, missed := drain(t, r); read != piece || missed != (pieces-1)*piece-testPace.Lead {
			t.Errorf("then it read %d bytes and missed %d", read, missed)
		}
	})
}

func TestOpenAfterACrash(t *testing.T) {
	l := New(t.TempDir(), testPace, false)
	fill(t, l, 3)
	if err := os.Truncate(l.path(0), 2*piece+100); err != nil {
		t.Fatal(err)
	}
	l, err := Open(l.dir)
	if err != nil {
		t.Fatal(err)
	}
	for offset, want := range map[int64]int64{-1: 2 * piece, piece + 7: piece - 7, 9 * piece: 0} {
		if read, missed := drain(t, l.NewReader(offset, true, false)); read != want || missed != 0 {
			t.Errorf("from %d: read %d bytes and missed %d, want %d", offset, read, missed, want)
		}
	}
}
