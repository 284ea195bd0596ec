package output

import (
	"cmp"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Nearly all of a flood is deleted moments after it was written, so its
// segments stay in memory until it ends.
const (
	// floodPace is the time within which a flood fills a segment.
	floodPace = 100 * time.Millisecond
	// maxHeld bounds the segments that all logs together hold. Past it they go to disk.
	maxHeld = 48
	// maxJoined bounds a frame that is made of several.
	maxJoined = 256 << 10
)

var (
	heldCount atomic.Int64
	// The last frame of a segment goes past its size.
	heldBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, segmentSize+maxJoined+wire.HeaderSize)) }}
)

// hold returns the memory for the next segment, or nil if that needs a file.
func (l *Log) hold() []byte {
	if time.Since(l.rolledAt) > floodPace {
		return nil
	}
	if heldCount.Add(1) > maxHeld {
		heldCount.Add(-1)
		return nil
	}
	if l.lull == nil {
		l.lull = time.AfterFunc(floodPace, func() {
			l.writing.Lock()
			defer l.writing.Unlock()
			if !l.closed {
				// Close tries again.
				_ = l.spill()
			}
		})
	}
	l.lull.Reset(floodPace)
	return *heldBuffers.Get().(*[]byte)
}

func release(held []byte) {
	heldCount.Add(-1)
	heldBuffers.Put(new(held[:0]))
}

// spill gives each held segment its file. One that cannot be written stays in
// memory for present readers, and the next write meets the same error. The caller holds writing.
func (l *Log) spill() (failure error) {
	if l.file == nil {
		// The next write starts a segment.
		l.fileSize = 0
	}
	for i, s := range l.segments {
		if s.held == nil {
			continue
		}
		if err := os.WriteFile(l.path(s.start), s.held, 0o600); err != nil {
			// Nothing else would delete the part that was written.
			_ = os.Remove(l.path(s.start))
			l.rolledAt, failure = time.Time{}, cmp.Or(failure, err)
			continue
		}
		l.mu.Lock()
		l.segments[i].held = nil
		l.mu.Unlock()
		release(s.held)
	}
	return failure
}

// readHeld joins the frames of one kind, since each frame wakes three processes.
// For a screen it does not, as a size or the window's end may lie between them.
func (r *Reader) readHeld(held []byte) wire.Frame {
	joined := wire.Frame{Payload: r.buf[:0]}
	for int(r.at) < len(held) && (r.until < 0 || r.offset < r.until) {
		f := wire.Cut(held[r.at:])
		if len(joined.Payload) > 0 && (r.told != nil || r.window > 0 || f.Kind != joined.Kind || len(joined.Payload)+len(f.Payload) > maxJoined) {
			break
		}
		skip := r.offset - r.position
		r.position += int64(len(f.Payload))
		r.at += int64(wire.HeaderSize + len(f.Payload))
		if r.position > r.offset {
			joined.Kind, joined.Payload, r.offset = f.Kind, append(joined.Payload, f.Payload[skip:]...), r.position
		}
	}
	r.buf = joined.Payload
	return joined
}
