package steps

import (
	"strings"
	"testing"
)

func TestOutputIsBounded(t *testing.T) {
	p := New(func() string { return "" }, nil)
	w := LineWriter{Each: p.Note}
	_, _ = w.Write([]byte(strings.Repeat("old\r\n", 2*maxLogLines) + strings.Repeat("x", 10*maxLine)))
	if len(w.line) != maxLine {
		t.Errorf("%d bytes of a line are held", len(w.line))
	}
	_, _ = w.Write([]byte("\nla"))
	_, _ = w.Write([]byte("st\x1b[2J\n"))
	if lines := p.Lines(); len(lines) != maxLogLines || !strings.HasSuffix(lines[maxLogLines-1], " last\ufffd[2J") || len(lines[maxLogLines-2]) > MaxText+3 {
		t.Errorf("%d lines, ending in %q", len(lines), lines[len(lines)-2:])
	}
}
