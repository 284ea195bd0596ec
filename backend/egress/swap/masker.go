package swap

import "bytes"

// maxFree is how much of a long value's start is never held back. A message
// that ends in those few bytes by chance must not wait for the next.
const maxFree = 3

// masker masks a stream. It holds back only an end that starts a value.
type masker struct {
	forms forms
	// raw and masked hold the stream from some point. Of that, shown bytes have been returned.
	raw, masked []byte
	shown       int
	// spent bytes at their start are needed no more.
	spent int
}

// next takes a piece, and returns what can be shown, which is valid until the
// next call. At the end of a body or a message that is all.
func (m *masker) next(piece []byte, end bool) []byte {
	m.raw = append(append(m.raw[:0], m.raw[m.spent:]...), piece...)
	m.masked = append(append(m.masked[:0], m.masked[m.spent:]...), piece...)
	from := m.shown - m.spent
	m.forms.cover(m.masked, m.raw)

	kept, held := 0, 0
	for _, form := range m.forms {
		n := started(m.raw, form)
		if kept = max(kept, n); !end && n > min(len(form)/8, maxFree) {
			held = max(held, n)
		}
	}
	m.spent, m.shown = len(m.raw)-kept, max(from, len(m.raw)-held)
	return m.masked[from:m.shown]
}

// started returns the length of the longest end of text that is a part of form from its start.
func started(text, form []byte) int {
	for end := text[max(len(text)-len(form)+1, 0):]; ; end = end[1:] {
		i := bytes.IndexByte(end, form[0])
		if i < 0 {
			return 0
		}
		if end = end[i:]; bytes.HasPrefix(form, end) {
			return len(end)
		}
	}
}
