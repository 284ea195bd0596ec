package output

import (
	"bytes"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// pour writes what fill does, from an offset on and in small frames.
func pour(t *testing.T, l *Log, bytesMore int64) {
	t.Helper()
	const frame = piece / 32
	for at, end := l.Size(), l.Size()+bytesMore; at < end; at += frame {
		if err := l.Write(wire.Frame{Kind: wire.Stdout, Payload: bytes.Repeat([]byte{byte(at / piece)}, frame)}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFloodReachesTheDiskAtItsFirstPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := New(dir, testPace, false)
		r := l.NewReader(0, true, false)
		pour(t, l, 7*segmentSize/2)
		if files, _ := os.ReadDir(dir); len(files) != 1 {
			t.Fatalf("the flood has %d files, want only its head", len(files))
		}
		// The reader stops in the middle of a segment that is then written out.
		for r.Offset() < segmentSize+piece {
			at := r.Offset()
			if f, err := r.Next(t.Context()); err != nil || !writtenAt(at, f.Payload) {
				t.Fatalf("at %d: wrong bytes, or %v", at, err)
			}
		}
		time.Sleep(2 * floodPace)
		if stored, err := Open(dir); err != nil || stored.Size() != l.Size() || heldCount.Load() != 0 {
			t.Fatalf("after a pause the disk lacks some of the log, or %d segments are held: %v", heldCount.Load(), err)
		}
		pour(t, l, 2*segmentSize)
		_ = l.Close()
		from := r.Offset()
		if read, missed := drain(t, r); from+read != l.Size() || missed != 0 {
			t.Errorf("the reader got to %d of %d, and missed %d", from+read, l.Size(), missed)
		}
		stored, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		if read, missed := drain(t, stored.NewReader(0, false, false)); read != l.Size() || missed != 0 || heldCount.Load() != 0 {
			t.Errorf("the stored log has %d of %d bytes and lacks %d; %d segments are held", read, l.Size(), missed, heldCount.Load())
		}
	})
}

func TestFloodsShareABoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(t.TempDir(), testPace, false)
		r := l.NewReader(0, true, false)
		pour(t, l, (maxHeld+4)*segmentSize)
		if held := heldCount.Load(); held != maxHeld {
			t.Errorf("%d segments are held, want %d", held, maxHeld)
		}
		_ = l.Close()
		if read, missed := drain(t, r); read != l.Size() || missed != 0 {
			t.Errorf("read %d of %d, and missed %d", read, l.Size(), missed)
		}
	})
}

func TestAFloodThatCannotBeStoredFailsTheClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(t.TempDir(), testPace, false)
		r := l.NewReader(0, true, false)
		pour(t, l, 2*segmentSize)
		// A link into a missing folder stands in for a full disk.
		held := l.path(l.segments[1].start)
		if err := os.Symlink("missing/file", held); err != nil {
			t.Fatal(err)
		}
		if l.Close() == nil {
			t.Error("a log that lacks a segment passed for whole")
		}
		if _, err := os.Lstat(held); err == nil || heldCount.Load() != 0 {
			t.Errorf("the failed file is left, or %d segments are held", heldCount.Load())
		}
		if read, missed := drain(t, r); read != l.Size() || missed != 0 {
			t.Errorf("a present reader got %d of %d, and missed %d", read, l.Size(), missed)
		}
	})
}
