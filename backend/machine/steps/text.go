package steps

import (
	"bytes"
	"strings"
	"unicode"
)

// The most that is read of a line, and the most that is kept of it.
const (
	maxLine = 64 << 10
	MaxText = 1000
)

// LineWriter passes on each line that is not blank. It drops the rest of one that is too long.
type LineWriter struct {
	Each func(string)
	line []byte
}

func (w *LineWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		w.line = append(w.line, rest[:min(end, maxLine-len(w.line))]...)
		if end == len(rest) {
			break
		}
		w.Flush()
		rest = rest[end+1:]
	}
	return len(data), nil
}

// Flush passes on a last line that has no end.
func (w *LineWriter) Flush() {
	if line := bytes.TrimSpace(w.line); len(line) > 0 {
		w.Each(string(line))
	}
	w.line = w.line[:0]
}

// Clean makes what a program printed into one short line that cannot steer a terminal.
func Clean(text string) string {
	if len(text) > MaxText {
		text = text[:MaxText] + "…"
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
