// Package masked hides the keys in a run's output as it is read, from any offset.
package masked

import (
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Frames is a run's output. A payload is valid until the next call.
type Frames interface {
	Receive() (wire.Frame, error)
}

// Reader hides the keys in a run's output.
type Reader struct {
	// From is the output from the offset on.
	From Frames
	// whole says that nothing can follow the End frame.
	whole bool
	// ordered keeps each byte at its offset, which counts both streams.
	ordered bool
	// skip counts the bytes before the caller's offset that are still to go out.
	skip int64

	streams [2]mask.Stream
	// near is how much more output lies within a key's reach of the last gap.
	near int
	// resumed tells which streams have written since that gap.
	resumed [2]bool
	ready   []wire.Frame
}

var streamKinds = [2]wire.Kind{wire.Stdout, wire.Stderr}

// At returns a mask for a read from offset. It first reads what comes just
// before, through open, so as to know a key that offset lies in. The caller sets From.
func At(offset int64, whole bool, open func(start int64) (Frames, error)) (*Reader, error) {
	m := &Reader{whole: whole, ordered: true, skip: min(max(offset, 0), mask.Reach)}
	if m.skip == 0 {
		return m, nil
	}
	before, err := open(offset - m.skip)
	for left := m.skip; err == nil && left > 0; {
		var f wire.Frame
		switch f, err = before.Receive(); {
		case err != nil:
		case f.Kind == wire.Stdout || f.Kind == wire.Stderr:
			f.Payload = f.Payload[:min(int64(len(f.Payload)), left)]
			left -= int64(len(f.Payload))
			m.take(f)
		case f.Kind == wire.Gap && f.Number() < left:
			left -= f.Number()
			m.take(f)
		default:
			// The offset lies in a gap or past the end, so what precedes it is not known.
			m.gap(left)
			left = 0
		}
	}
	return m, machine.Translate(err)
}

// All is for a reader that has no use for offsets.
func All(from Frames, whole bool) *Reader {
	return &Reader{From: from, whole: whole, streams: [2]mask.Stream{{Short: true}, {Short: true}}}
}

// Receive implements [Frames].
func (m *Reader) Receive() (wire.Frame, error) {
	for len(m.ready) == 0 {
		f, err := m.From.Receive()
		if err != nil {
			return f, machine.Translate(err)
		}
		m.take(f)
	}
	f := m.ready[0]
	m.ready = m.ready[1:]
	return f, nil
}

func (m *Reader) take(f wire.Frame) {
	switch f.Kind {
	case wire.Stdout:
		m.write(0, f.Payload)
	case wire.Stderr:
		m.write(1, f.Payload)
	case wire.Gap:
		m.gap(f.Number())
	case wire.End:
		// What a live run has begun to print waits for the next read.
		for i := 0; m.whole && i < len(m.streams); i++ {
			m.put(i, m.streams[i].End())
		}
		fallthrough
	default:
		m.ready = append(m.ready, f)
	}
}

func (m *Reader) write(i int, data []byte) {
	if m.ordered {
		m.put(1-i, m.streams[1-i].Flush())
	}
	if m.near > 0 && !m.resumed[i] {
		m.streams[i].Restart(true)
	}
	m.near, m.resumed[i] = max(m.near-len(data), 0), true
	m.put(i, m.streams[i].Write(data))
}

func (m *Reader) gap(size int64) {
	for i := range m.streams {
		m.put(i, m.streams[i].Flush())
		m.streams[i].Restart(false)
	}
	m.near, m.resumed = mask.Reach, [2]bool{}
	if size -= m.skipped(size); size > 0 {
		m.ready = append(m.ready, wire.Number(wire.Gap, size))
	}
}

func (m *Reader) skipped(n int64) int64 {
	n = min(n, m.skip)
	m.skip -= n
	return n
}

func (m *Reader) put(i int, data []byte) {
	if data = data[m.skipped(int64(len(data))):]; len(data) > 0 {
		m.ready = append(m.ready, wire.Frame{Kind: streamKinds[i], Payload: data})
	}
}
