package output

import (
	"fmt"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

func replay(t *testing.T, l *Log, offset int64) string {
	t.Helper()
	r := l.NewReader(offset, false, false)
	defer r.Close()
	r.WithSizes()
	var told strings.Builder
	for f, err := r.Next(t.Context()); err == nil; f, err = r.Next(t.Context()) {
		if f.Kind == wire.WindowSize {
			rows, cols := f.Window()
			fmt.Fprintf(&told, "[%dx%d]", rows, cols)
		} else {
			told.Write(f.Payload)
		}
	}
	return told.String()
}

func say(t *testing.T, l *Log, text string) {
	t.Helper()
	if err := l.Write(wire.Frame{Kind: wire.Stdout, Payload: []byte(text)}); err != nil {
		t.Fatal(err)
	}
}

func TestSizesComeInOrderWithTheOutput(t *testing.T) {
	l := New(t.TempDir(), testPace, false)
	l.Resize(1, 2)
	say(t, l, "ab")
	l.Resize(9, 9)
	l.Resize(3, 4)
	say(t, l, "cd")
	l.Resize(3, 4)
	say(t, l, "e")
	l.Resize(5, 6)
	_ = l.Close()
	stored, err := Open(l.dir)
	if err != nil {
		t.Fatal(err)
	}
	for offset, want := range map[int64]string{0: "[1x2]ab[3x4]cde[5x6]", 1: "[1x2]b[3x4]cde[5x6]", 2: "[3x4]cde[5x6]", 5: "[5x6]"} {
		for _, log := range []*Log{l, stored} {
			if got := replay(t, log, offset); got != want {
				t.Errorf("from %d: got %q, want %q", offset, got, want)
			}
		}
	}
}

func TestSizesAreBounded(t *testing.T) {
	l := New(t.TempDir(), testPace, false)
	for i := range uint16(maxMarks + 2) {
		l.Resize(1, i+1)
		say(t, l, ".")
	}
	got := replay(t, l, 0)
	if strings.Count(got, "[") != maxMarks || !strings.HasPrefix(got, "[1x1]...[1x4].") {
		t.Errorf("%d sizes, starting %.30q", strings.Count(got, "["), got)
	}
}
