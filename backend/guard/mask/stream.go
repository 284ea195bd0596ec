package mask

import "strings"

// Reach is how long a key may be, with what tells of it, for a [Stream] to know
// it across writes. A Stream keeps no more, and holds back no more.
const Reach = 16 << 10

// Stream masks a command's output as it comes. It holds back only what has a
// key's first letters, such as "ghp_", or follows a name such as "TOKEN=", and
// only until the word ends. Since output is often source code, a value that is
// known only by a name must have both a letter and a digit.
//
// What a method returns is the caller's. The zero Stream is ready.
type Stream struct {
	// Short puts [Mark] in the place of a key. Otherwise the mask has the key's
	// length and line breaks, so that offsets stay right.
	Short bool

	// text is what later bytes are judged with. Those before sent have been returned.
	text string
	sent int
	// masking says that the last byte returned was part of a key.
	masking bool
	// torn says that text starts where something was lost.
	torn bool
}

// Write returns the output that data settles.
func (s *Stream) Write(data []byte) []byte {
	s.text += string(data)
	suspects := s.suspects()
	// Only the last line is needed again, or a block that has not ended.
	end := len(s.text)
	oldest := max(end-Reach, 0)
	keep, settled := oldest+strings.LastIndexAny(s.text[oldest:], lineEnds)+1, end
	for _, suspect := range suspects {
		if start := max(suspect.Start, oldest); suspect.End == end && (suspect.format != &torn || start == 0) {
			from, key := suspect.unfinished(s.text[start:])
			keep, settled = min(keep, start+from), min(settled, start+key)
		}
	}
	keys := merged(find(s.text, suspects, false))
	for _, key := range keys {
		// It is masked whatever follows.
		if key.Start <= settled {
			settled = max(settled, key.End)
		}
	}
	out := s.send(keys, settled)
	if keep > 0 {
		s.text, s.sent, s.torn = strings.Clone(s.text[keep:]), s.sent-keep, false
	}
	return out
}

// End returns what is held back, once nothing more can follow.
func (s *Stream) End() []byte {
	if s.sent == len(s.text) {
		return nil
	}
	return s.send(merged(find(s.text, s.suspects(), false)), len(s.text))
}

// Flush returns what is held back as a mask, for a caller who cannot wait to learn what it is.
func (s *Stream) Flush() []byte { return s.send([]Span{{s.sent, len(s.text)}}, len(s.text)) }

// Restart forgets the text so far, after a [Stream.Flush]. If what comes next is
// torn from its start, the rest of that line is masked, since it may end a key.
func (s *Stream) Restart(torn bool) { *s = Stream{Short: s.Short, torn: torn} }

func (s *Stream) suspects() []suspect {
	list := suspects(s.text)
	if s.torn {
		list = append(list, suspect{&torn, Span{0, min(len(s.text), Reach)}})
	}
	return list
}

// send returns the text from sent up to end.
func (s *Stream) send(keys []Span, end int) []byte {
	out := make([]byte, 0, max(end-s.sent, 0))
	plain := func(upTo int) {
		if s.sent < upTo {
			out, s.sent, s.masking = append(out, s.text[s.sent:upTo]...), upTo, false
		}
	}
	for _, key := range keys {
		plain(min(key.Start, end))
		if upTo := min(key.End, end); s.sent < upTo {
			// What is torn is most likely no key, and keeps its length for those who count.
			out = s.appendMask(out, s.text[s.sent:upTo], s.Short && (!s.torn || key.Start > 0))
			s.sent, s.masking = upTo, true
		}
	}
	plain(end)
	return out
}

func (s *Stream) appendMask(out []byte, key string, short bool) []byte {
	if !s.masking && (short || len(key) >= len(Mark) && !strings.ContainsAny(key[:len(Mark)], lineEnds)) {
		out, key = append(out, Mark...), key[min(len(Mark), len(key)):]
	}
	if short {
		return out
	}
	for _, b := range []byte(key) {
		if b != '\r' && b != '\n' {
			b = '*'
		}
		out = append(out, b)
	}
	return out
}
