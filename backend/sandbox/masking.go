package sandbox

import (
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// frames is a run's output. A payload is valid until the next call.
type frames interface {
	Receive() (wire.Frame, error)
}

// masked decides for a stream. Only the owner's own pipe or terminal gets exact bytes unasked.
func (o AttachOptions) masked(caller auth.Caller, run api.Run) (bool, error) {
	switch {
	case o.Mask == api.MaskOff:
		return false, caller.May(auth.ReadKeys)
	case o.Mask == api.MaskOn || caller.May(auth.ReadKeys) != nil:
		return true, nil
	}
	return !o.Owner && (!o.Follow || run.State == api.RunEnded), nil
}

// maskedFrames hides the keys in a run's output.
type maskedFrames struct {
	from frames
	// whole says that nothing can follow the End frame.
	whole bool
	// ordered keeps each byte at its offset, which counts both streams.
	ordered bool
	// early and skip count the bytes before the caller's offset that are still to come in, and to go out.
	early, skip int64
	// size is the last one among those bytes.
	size *wire.Frame

	streams [2]mask.Stream
	// near is how much more output lies within a key's reach of the last gap.
	near int
	// resumed tells which streams have written since that gap.
	resumed [2]bool
	ready   []wire.Frame
}

var streamKinds = [2]wire.Kind{wire.Stdout, wire.Stderr}

// maskAt starts a read early enough to know a key that offset lies in.
func maskAt(offset int64, whole bool) (m *maskedFrames, start int64) {
	early := min(max(offset, 0), mask.Reach)
	return &maskedFrames{whole: whole, ordered: true, early: early, skip: early}, offset - early
}

// maskAll is for a reader that has no use for offsets.
func maskAll(from frames, whole bool) *maskedFrames {
	return &maskedFrames{from: from, whole: whole, streams: [2]mask.Stream{{Short: true}, {Short: true}}}
}

func (m *maskedFrames) Receive() (wire.Frame, error) {
	for len(m.ready) == 0 {
		f, err := m.from.Receive()
		if err != nil {
			return f, machine.Translate(err)
		}
		m.take(f)
	}
	f := m.ready[0]
	m.ready = m.ready[1:]
	return f, nil
}

func (m *maskedFrames) take(f wire.Frame) {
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
		m.advance(m.early)
		m.ready = append(m.ready, f)
	default:
		if f = wire.Number(f.Kind, f.Number()); f.Kind == wire.WindowSize && m.early > 0 {
			m.size = &f
		} else {
			m.ready = append(m.ready, f)
		}
	}
}

func (m *maskedFrames) write(i int, data []byte) {
	m.advance(int64(len(data)))
	if m.ordered {
		m.put(1-i, m.streams[1-i].Flush())
	}
	if m.near > 0 && !m.resumed[i] {
		m.streams[i].Restart(true)
	}
	m.near, m.resumed[i] = max(m.near-len(data), 0), true
	m.put(i, m.streams[i].Write(data))
}

func (m *maskedFrames) gap(size int64) {
	m.advance(size)
	for i := range m.streams {
		m.put(i, m.streams[i].Flush())
		m.streams[i].Restart(false)
	}
	m.near, m.resumed = mask.Reach, [2]bool{}
	if size -= m.skipped(size); size > 0 {
		m.ready = append(m.ready, wire.Number(wire.Gap, size))
	}
}

// advance tells the terminal's size once the caller's offset is reached.
func (m *maskedFrames) advance(n int64) {
	if m.early = max(m.early-n, 0); m.early == 0 && m.size != nil {
		m.ready, m.size = append(m.ready, *m.size), nil
	}
}

func (m *maskedFrames) skipped(n int64) int64 {
	n = min(n, m.skip)
	m.skip -= n
	return n
}

func (m *maskedFrames) put(i int, data []byte) {
	if data = data[m.skipped(int64(len(data))):]; len(data) > 0 {
		m.ready = append(m.ready, wire.Frame{Kind: streamKinds[i], Payload: data})
	}
}
