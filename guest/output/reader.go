package output

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Reader reads a log from an offset.
type Reader struct {
	log    *Log
	cursor *cursor
	offset int64
	// until is where a reader that does not follow stops; -1 for one that does.
	until int64
	// told is the last size returned, or nil if none is wanted.
	told *mark
	// window bounds what is returned and not yet consumed; 0 is no bound.
	window int64

	// file is nil until the segment has one.
	file    *os.File
	segment int64
	// position is the offset of the segment's next frame, and at is where that lies in it.
	position, at int64
	buf          []byte
}

// NewReader starts at offset. An owner takes the place of any earlier one.
func (l *Log) NewReader(offset int64, follow, owner bool) *Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	offset = min(max(offset, 0), l.size)
	r := &Reader{log: l, segment: -1, offset: offset, until: l.size, cursor: &cursor{consumed: offset, patience: l.pace.Viewer}}
	if follow {
		r.until = -1
	}
	if owner && l.owner != nil {
		delete(l.cursors, l.owner)
		l.owner, r.cursor.patience = r.cursor, 0
	}
	l.cursors[r.cursor] = struct{}{}
	l.notify()
	return r
}

// Offset is where the next frame starts.
func (r *Reader) Offset() int64 { return r.offset }

// Consumed says that the output before offset is no longer needed. It may be
// called while another goroutine is in Next.
func (r *Reader) Consumed(offset int64) { r.log.advance(r.cursor, offset) }

// Next returns a Stdout, Stderr or Gap frame, valid until the next call, or io.EOF.
func (r *Reader) Next(ctx context.Context) (wire.Frame, error) {
	for {
		r.log.mu.Lock()
		if r.newSize() {
			r.log.mu.Unlock()
			return wire.Window(r.told.Rows, r.told.Cols), nil
		}
		changed, ended := r.log.changed, r.log.closed || r.until >= 0
		available := r.offset < r.log.size && (r.until < 0 || r.offset < r.until)
		var gap int64
		var held wire.Frame
		var err error
		if available && r.full() {
			available, ended = false, false
		} else if available {
			if gap = r.overdue(); gap == 0 {
				gap, held, err = r.seek()
			}
		}
		r.log.mu.Unlock()

		switch {
		case err != nil:
			return wire.Frame{}, err
		case gap > 0:
			r.offset += gap
			return wire.Number(wire.Gap, gap), nil
		case held.Payload != nil:
			return held, nil
		case available:
			return r.read()
		case ended:
			return wire.Frame{}, io.EOF
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return wire.Frame{}, ctx.Err()
		}
	}
}

// seek opens the segment that holds the offset, or says how far the next one is. From a segment
// in memory it reads too. The caller holds the log's lock, so that the segment is not deleted first.
func (r *Reader) seek() (gap int64, held wire.Frame, err error) {
	for _, s := range r.log.segments {
		switch {
		case s.end <= r.offset:
			continue
		case s.start > r.offset:
			return s.start - r.offset, held, nil
		case r.segment != s.start:
			r.closeFile()
			r.segment, r.position, r.at = s.start, s.start, 0
		}
		if s.held != nil {
			return 0, r.readHeld(s.held), nil
		}
		if r.file == nil {
			if r.file, err = os.Open(r.log.path(s.start)); err == nil && r.at > 0 {
				_, err = r.file.Seek(r.at, io.SeekStart)
			}
		}
		return 0, held, err
	}
	return r.log.size - r.offset, held, nil
}

func (r *Reader) read() (wire.Frame, error) {
	for {
		f, err := wire.ReadFrame(r.file, &r.buf)
		if err != nil {
			// Not wrapped: an io.EOF here is damage, and must not pass for the end.
			return f, fmt.Errorf("read the run's log: %s", err.Error())
		}
		skip := r.offset - r.position
		r.position += int64(len(f.Payload))
		r.at += int64(wire.HeaderSize + len(f.Payload))
		if r.position > r.offset {
			f.Payload, r.offset = f.Payload[skip:], r.position
			return f, nil
		}
	}
}

func (r *Reader) closeFile() {
	if r.file != nil {
		_ = r.file.Close()
		r.file = nil
	}
}

// Disown has Close give up an owner's place, for one who will not come back.
func (r *Reader) Disown() {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if r.log.owner == r.cursor {
		r.log.owner = nil
	}
}

// Close lets the command go on. An owner's place is kept for a while, so that
// one whose connection broke misses nothing.
func (r *Reader) Close() {
	r.closeFile()
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owner == r.cursor {
		l.owner.patience, l.owner.heldSince = l.pace.Owner, time.Time{}
	} else {
		delete(l.cursors, r.cursor)
	}
	l.notify()
}
