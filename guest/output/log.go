// Package output keeps a run's output on disk in bounded space, for readers
// who fetch it by offset.
//
// A log is a folder of segments, each named for its first offset and holding
// wire frames. The first segment and the last few are kept. A terminal's log
// also has its sizes, so that a replay draws the same screen.
package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	segmentSize  = 1 << 20
	tailSegments = 8
)

// Pace says how far a command may run ahead of its readers.
type Pace struct {
	// Lead is the most output that a reader may have left to consume.
	Lead int64
	// Viewer is how long a reader that has stopped holds the command up.
	Viewer time.Duration
	// Owner is how long the command waits for an owner who is not attached.
	// One who is attached holds it up for good, as the reader of a pipe does.
	Owner time.Duration
}

type segment struct {
	start, end int64
	// held is the content of a segment that has no file yet.
	held []byte
}

// Log is the output of one run.
type Log struct {
	dir  string
	pace Pace

	writing  sync.Mutex
	file     *os.File
	fileSize int
	buf      []byte
	// rolledAt is when the last segment began, and lull ends a flood.
	rolledAt time.Time
	lull     *time.Timer

	mu       sync.Mutex
	changed  chan struct{}
	segments []segment
	marks    []mark
	size     int64
	closed   bool
	cursors  map[*cursor]struct{}
	owner    *cursor
}

// New starts a log in dir, which is made at the first write. An owned log
// drops nothing before its owner has had time to attach.
func New(dir string, pace Pace, owned bool) *Log {
	l := &Log{dir: dir, pace: pace, changed: make(chan struct{}), cursors: map[*cursor]struct{}{}}
	if owned {
		l.owner = &cursor{patience: pace.Owner}
		l.cursors[l.owner] = struct{}{}
	}
	return l
}

// Open reads the log that an ended run left in dir.
func Open(dir string) (*Log, error) {
	l := New(dir, Pace{}, false)
	l.closed = true
	names, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, name := range names {
		if name.Name() == sizesFile {
			l.loadMarks()
		}
		start, err := strconv.ParseInt(name.Name(), 10, 64)
		if err != nil {
			continue
		}
		s, err := l.measure(start)
		if err != nil {
			return nil, err
		}
		l.segments = append(l.segments, s)
		l.size = max(l.size, s.end)
	}
	slices.SortFunc(l.segments, func(a, b segment) int { return int(a.start - b.start) })
	return l, nil
}

// measure counts whole frames only, since a crash can cut the last one short.
func (l *Log) measure(start int64) (segment, error) {
	file, err := os.Open(l.path(start))
	if err != nil {
		return segment{}, err
	}
	defer file.Close()
	s := segment{start: start, end: start}
	var buf []byte
	for f, err := wire.ReadFrame(file, &buf); err == nil; f, err = wire.ReadFrame(file, &buf) {
		s.end += int64(len(f.Payload))
	}
	return s, nil
}

func (l *Log) path(start int64) string { return filepath.Join(l.dir, strconv.FormatInt(start, 10)) }

// Size counts all output so far, kept or not.
func (l *Log) Size() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size
}

// Write adds output.
func (l *Log) Write(f wire.Frame) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.fileSize == 0 && l.file == nil || l.fileSize >= segmentSize {
		if err := l.roll(); err != nil {
			return err
		}
	}
	if l.file != nil {
		l.buf = f.Append(l.buf[:0])
		if _, err := l.file.WriteAt(l.buf, int64(l.fileSize)); err != nil {
			return err
		}
	}
	l.fileSize += wire.HeaderSize + len(f.Payload)

	l.mu.Lock()
	defer l.mu.Unlock()
	last := &l.segments[len(l.segments)-1]
	if l.file == nil {
		last.held = f.Append(last.held)
	}
	l.size += int64(len(f.Payload))
	last.end = l.size
	l.notify()
	return nil
}

// roll starts a segment and deletes those that no reader is owed.
func (l *Log) roll() error {
	start := l.Size()
	next := segment{start: start, end: start, held: l.hold()}
	var file *os.File
	if next.held == nil {
		var err error
		if start == 0 {
			err = os.MkdirAll(l.dir, 0o700)
		}
		if err == nil {
			file, err = os.OpenFile(l.path(start), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		}
		if err != nil {
			return err
		}
	}
	l.closeFile()
	l.file, l.fileSize, l.rolledAt = file, 0, time.Now()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.segments = append(l.segments, next)
	for len(l.segments) > 1+tailSegments && !l.owed(l.segments[1]) {
		if old := l.segments[1]; old.held != nil {
			release(old.held)
		} else {
			_ = os.Remove(l.path(old.start))
		}
		l.segments = slices.Delete(l.segments, 1, 2)
	}
	return nil
}

func (l *Log) closeFile() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

// Close marks the end of the output. It fails if the disk lacks some that Write took.
func (l *Log) Close() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.closeFile()
	err := l.spill()
	l.buf = nil
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		if s.held != nil && !l.closed {
			// The disk had no room for it, and it goes with the last reader.
			heldCount.Add(-1)
		}
	}
	l.closed = true
	l.saveMarks()
	l.notify()
	return err
}

func (l *Log) notify() {
	close(l.changed)
	l.changed = make(chan struct{})
}
