package sandbox

import (
	"context"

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

// maskAt returns a mask for a read from offset. It first reads what comes just
// before, through open, so as to know a key that offset lies in.
func maskAt(offset int64, whole bool, open func(start int64) (frames, error)) (*maskedFrames, error) {
	m := &maskedFrames{whole: whole, ordered: true, skip: min(max(offset, 0), mask.Reach)}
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

// mask returns the mask of an attachment's stream.
func (a *Attachment) mask(ctx context.Context, whole bool) (*maskedFrames, error) {
	var before *wire.Stream
	m, err := maskAt(a.options.Offset, whole, func(start int64) (_ frames, err error) {
		before, err = machine.Open(ctx, a.service.Machine, a.run.ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: a.run.ref, Offset: start})
		return before, err
	})
	if before != nil {
		_ = before.Close()
	}
	return m, err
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
		fallthrough
	default:
		m.ready = append(m.ready, f)
	}
}

func (m *maskedFrames) write(i int, data []byte) {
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
	for i := range m.streams {
		m.put(i, m.streams[i].Flush())
		m.streams[i].Restart(false)
	}
	m.near, m.resumed = mask.Reach, [2]bool{}
	if size -= m.skipped(size); size > 0 {
		m.ready = append(m.ready, wire.Number(wire.Gap, size))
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
