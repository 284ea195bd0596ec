package output

import (
	"os"
	"path/filepath"
	"slices"
	"sort"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// sizesFile is no number, so it never passes for a segment.
	sizesFile = "sizes"
	maxMarks  = 4096
)

// mark is a terminal's size from an offset on. It always lies between two frames.
type mark struct {
	Offset     int64
	Rows, Cols uint16
}

// Resize notes that the output from here on is drawn for this size.
func (l *Log) Resize(rows, cols uint16) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if n := len(l.marks); n > 0 && l.marks[n-1].Offset == l.size {
		l.marks = l.marks[:n-1]
	}
	if now := l.markAt(l.size); now.Rows != rows || now.Cols != cols {
		l.marks = append(l.marks, mark{l.size, rows, cols})
	}
	if len(l.marks) > maxMarks {
		// The first one stays, so that every offset has a size.
		l.marks = slices.Delete(l.marks, 1, 2)
	}
	l.notify()
}

// markAt returns the mark in force at offset. The caller holds the log's lock.
func (l *Log) markAt(offset int64) mark {
	if i := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].Offset > offset }); i > 0 {
		return l.marks[i-1]
	}
	return mark{}
}

// saveMarks may fail, like loadMarks: the output can be read without its sizes.
func (l *Log) saveMarks() {
	if len(l.marks) == 0 || l.size == 0 {
		return
	}
	if data, err := wire.Marshal(l.marks); err == nil {
		_ = os.WriteFile(filepath.Join(l.dir, sizesFile), data, 0o600)
	}
}

func (l *Log) loadMarks() {
	if data, err := os.ReadFile(filepath.Join(l.dir, sizesFile)); err != nil || wire.Unmarshal(data, &l.marks) != nil {
		l.marks = nil
	}
}

// WithSizes makes Next return a WindowSize frame wherever the size changes, and
// at the start.
func (r *Reader) WithSizes() { r.told = new(mark) }

// newSize reports a size that the reader has not been told. The caller holds the log's lock.
func (r *Reader) newSize() bool {
	if r.told == nil {
		return false
	}
	now := r.log.markAt(r.offset)
	changed := now.Rows != r.told.Rows || now.Cols != r.told.Cols
	*r.told = now
	return changed
}
