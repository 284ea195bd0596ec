package mcp

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

const (
	// pageSize is counted in bytes of JSON. Digits take a token for every two, and clients refuse near 25,000 tokens.
	pageSize = 16_000
	// binaryPage is smaller, since base64 takes more tokens.
	binaryPage = 6_000
	// asideSize is for each list that goes beside a page.
	asideSize = 2_000
	// sniffed is how much of a file's start tells whether it is binary.
	sniffed = 8_000
)

// cost is the length in JSON of a character that was decoded from size bytes.
func cost(r rune, size int) int {
	switch {
	case r == '\n' || r == '\r' || r == '\t' || r == '"' || r == '\\':
		return 2
	case r < ' ' || r == utf8.RuneError || r == '\u2028' || r == '\u2029':
		return 6
	}
	return size
}

// head returns the whole characters at the start of data that fit in the room, which it lessens.
func head(data []byte, room *int) []byte {
	for n := 0; n < len(data); {
		r, size := utf8.DecodeRune(data[n:])
		if *room -= cost(r, size); *room < 0 {
			return data[:n]
		}
		n += size
	}
	return data
}

// tail is [head] for the end of data.
func tail(data []byte, room *int) []byte {
	for n := len(data); n > 0; {
		r, size := utf8.DecodeLastRune(data[:n])
		if *room -= cost(r, size); *room < 0 {
			return data[n:]
		}
		n -= size
	}
	return data
}

// wholeLines drops a last line that was cut, unless that is most of the page.
func wholeLines(page []byte) []byte {
	if end := bytes.LastIndexByte(page, '\n') + 1; end > len(page)/2 {
		return page[:end]
	}
	return page
}

// shorten drops the middle of text that is over the limit.
func shorten(text string, limit int) string {
	if len(head([]byte(text), new(limit))) == len(text) {
		return text
	}
	return string(head([]byte(text), new(limit/2))) + " [...] " + string(tail([]byte(text), new(limit/2)))
}

// fitting returns the first items that fit in the room, and at least one.
func fitting[T any](items []T, room int) []T {
	for i, item := range items {
		if room -= len(encode(item)) + 1; room < 0 && i > 0 {
			return items[:i]
		}
	}
	return items
}

var errFull = errors.New("the window is full")

// window keeps a part of what is written to it, and then stops the writer.
type window struct {
	// It starts at offset, or at the start of firstLine if that is later.
	offset    int64
	firstLine int64
	size      int

	// start and line are where data begins.
	start, line int64
	data        []byte
	// binary says that the start of all that was written holds a NUL.
	binary bool
	// more says that something follows data.
	more bool
}

func (w *window) fill(write func(io.Writer) error) error {
	w.line = 1
	if err := write(w); err != nil && !w.more {
		return err
	}
	return nil
}

// Write implements [io.Writer].
func (w *window) Write(p []byte) (int, error) {
	n := len(p)
	if seen := w.start + int64(len(w.data)); seen < sniffed {
		w.binary = w.binary || bytes.IndexByte(p[:min(int64(n), sniffed-seen)], 0) >= 0
	}
	for len(p) > 0 && (w.start < w.offset || w.line < w.firstLine) {
		skip := int64(len(p))
		if w.start < w.offset {
			skip = min(skip, w.offset-w.start)
		} else if end := bytes.IndexByte(p, '\n'); end >= 0 {
			skip = int64(end) + 1
		}
		w.line += int64(bytes.Count(p[:skip], []byte{'\n'}))
		if w.start, p = w.start+skip, p[skip:]; w.start > maxRead {
			return 0, errTooFar()
		}
	}
	kept := min(len(p), w.size-len(w.data))
	if w.data = append(w.data, p[:kept]...); kept < len(p) {
		w.more = true
		return 0, errFull
	}
	return n, nil
}

// page returns the text that fits in the room, and the offset of the rest, or 0.
func (w *window) page(room int) (text []byte, next int64) {
	if text = head(w.data, &room); len(text) == len(w.data) && !w.more {
		return text, 0
	}
	text = wholeLines(text)
	return text, w.start + int64(len(text))
}
