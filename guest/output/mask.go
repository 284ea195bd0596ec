package output

import (
	"bytes"
	"slices"
)

const (
	maskMark = "[masked]"
	// shortest is the length below which a value is too common to mask.
	shortest = 4
	// telling is how much of a value's start is masked though the rest never comes.
	telling = 8
	// maxKnown bounds the work for each write.
	maxKnown = 256
)

// Known holds the values that are masked, oldest first. It never changes.
type Known [][]byte

// With returns k and a value, as a pipe and as a terminal would carry it.
func (k Known) With(value []byte) Known {
	value = bytes.TrimSpace(value)
	for _, form := range [][]byte{value, bytes.ReplaceAll(value, []byte("\n"), []byte("\r\n"))} {
		if len(form) >= shortest {
			k = append(slices.DeleteFunc(slices.Clone(k), func(old []byte) bool { return bytes.Equal(old, form) }), form)
		}
	}
	return k[max(len(k)-maxKnown, 0):]
}

// Text masks text that is whole.
func (k Known) Text(text string) string {
	if len(k) == 0 {
		return text
	}
	m := Mask{text: []byte(text)}
	return string(m.settle(k, len(text)))
}

// Args masks a command's arguments. The last may have been cut short.
func (k Known) Args(args []string) []string {
	if len(k) == 0 || len(args) == 0 {
		return args
	}
	masked := make([]string, len(args))
	for i, arg := range args {
		masked[i] = k.Text(arg)
	}
	var m Mask
	settled := string(m.Write(k, []byte(args[len(args)-1])))
	masked[len(args)-1] = settled + string(m.End(k))
	return masked
}

// Mask keeps known values out of one stream, however it is cut into writes. It
// holds back what may be the start of one until more follows. The zero Mask is ready.
type Mask struct {
	// Eager lets the first few bytes of a value through, or a terminal would not echo each key.
	Eager bool

	// text is what later bytes are judged with. Those before sent have been returned.
	text []byte
	sent int
	// masking says that the last thing returned was a mark.
	masking bool
	out     []byte
}

// Write returns the output that data settles, which is valid until the next call.
func (m *Mask) Write(known Known, data []byte) []byte {
	m.text = append(m.text, data...)
	open := len(m.text)
	for _, value := range known {
		open = min(open, unfinished(m.text, value))
	}
	m.settle(known, open)
	if m.Eager && len(m.text)-open < shortest {
		m.plain(len(m.text))
	}
	m.text, m.sent = append(m.text[:0], m.text[open:]...), m.sent-open
	return m.out
}

// End returns what is held back, once nothing more can follow.
func (m *Mask) End(known Known) []byte {
	if len(m.text)-m.sent < telling {
		return m.settle(known, len(m.text))
	}
	m.out = m.out[:0]
	m.hide(0, len(m.text))
	return m.out
}

// unfinished returns where the longest start of value that ends text begins, or len(text).
func unfinished(text, value []byte) int {
	for at := max(len(text)-len(value)+1, 0); ; at++ {
		next := bytes.IndexByte(text[at:], value[0])
		if next < 0 {
			return len(text)
		}
		if at += next; bytes.HasPrefix(value, text[at:]) {
			return at
		}
	}
}

// settle returns the text up to open, and the values that begin by then.
func (m *Mask) settle(known Known, open int) []byte {
	var found [][2]int
	for _, value := range known {
		for at := 0; ; at++ {
			next := bytes.Index(m.text[at:], value)
			if at += next; next < 0 || at > open {
				break
			}
			found = append(found, [2]int{at, at + len(value)})
		}
	}
	slices.SortFunc(found, func(a, b [2]int) int { return a[0] - b[0] })
	m.out = m.out[:0]
	for _, span := range found {
		m.hide(span[0], span[1])
	}
	m.plain(open)
	return m.out
}

// hide gives values that overlap one mark.
func (m *Mask) hide(start, end int) {
	if end <= m.sent {
		return
	}
	if m.plain(start); start == m.sent || !m.masking {
		m.out = append(m.out, maskMark...)
	}
	m.sent, m.masking = end, true
}

func (m *Mask) plain(end int) {
	if m.sent < end {
		m.out, m.sent, m.masking = append(m.out, m.text[m.sent:end]...), end, false
	}
}
