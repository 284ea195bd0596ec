// Package logfile keeps the log of the manager or of a guest in bounded space.
//
// A full log is copied and emptied, and never renamed. So a process whose
// stderr is that file still writes its crash there, and Windows, which renames
// no open file, needs nothing of its own.
package logfile

import (
	"io"
	"os"
	"strconv"
	"sync"
)

const (
	// MaxSize is the size at which a log is rotated.
	MaxSize = 8 << 20
	// Kept is how many full logs there are, from NAME.1, the newest.
	Kept = 3
)

// Writer appends to a log. It opens the file for each write, so it costs
// nothing until then, and outlasts the file's removal.
type Writer struct {
	Path string
	// Echo sends everything to stderr too. Otherwise that gets only what the file cannot take.
	Echo bool

	mu sync.Mutex
}

// Open opens a log for appending.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if info, err := os.Stat(w.Path); err == nil && info.Size() > 0 && info.Size()+int64(len(line)) > MaxSize {
		w.rotate()
	}
	file, err := Open(w.Path)
	if err != nil {
		return os.Stderr.Write(line)
	}
	defer file.Close()
	if w.Echo {
		_, _ = os.Stderr.Write(line)
	}
	return file.Write(line)
}

func (w *Writer) older(n int) string { return w.Path + "." + strconv.Itoa(n) }

// rotate empties the log even if the copy fails, which on a full disk makes room for what comes next.
func (w *Writer) rotate() {
	for n := Kept; n > 1; n-- {
		_ = os.Rename(w.older(n-1), w.older(n))
	}
	_ = copyTail(w.Path, w.older(1))
	_ = os.Truncate(w.Path, 0)
}

// copyTail is bounded, since an earlier release let its log grow without end.
func copyTail(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// It fails on a shorter file, which is then copied whole.
	_, _ = source.Seek(-2*MaxSize, io.SeekEnd)
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = io.Copy(target, source)
	return err
}
