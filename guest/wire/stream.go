package wire

import (
	"cmp"
	"fmt"
	"io"
	"sync"
)

// Stream carries the frames of one call. Any number of goroutines may send,
// and one may receive.
type Stream struct {
	conn io.ReadWriteCloser
	in   []byte
	// fromGuest is set on the manager's side of a call.
	fromGuest bool
	// limit, unless it is 0, takes the place of [MaxFrame] for what is received.
	limit int
	// packs is set on both sides of a call whose frames may be compressed.
	packs    bool
	unpacked []byte
	closed   func()

	mu          sync.Mutex
	out, packed []byte
}

// NewStream frames conn.
func NewStream(conn io.ReadWriteCloser) *Stream { return &Stream{conn: conn} }

// copyLimit is the size up to which joining a payload to its header is cheaper than a second write.
const copyLimit = 128 << 10

// Send writes f, with no other frame in between.
func (s *Stream) Send(f Frame) error {
	if len(f.Payload) > MaxFrame {
		return tooLarge(len(f.Payload), MaxFrame)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f = s.pack(f); len(f.Payload) > copyLimit {
		s.out = f.appendHeader(s.out[:0])
		if _, err := s.conn.Write(s.out); err != nil {
			return err
		}
		_, err := s.conn.Write(f.Payload)
		return err
	}
	s.out = f.Append(s.out[:0])
	_, err := s.conn.Write(s.out)
	return err
}

// Receive returns the next frame, whose payload is valid until the next call.
// A Failure comes back as an [*Error].
func (s *Stream) Receive() (Frame, error) {
	f, err := readFrame(s.conn, &s.in, cmp.Or(s.limit, MaxFrame))
	if err == nil && f.Kind&packedBit != 0 {
		f, err = s.unpack(f)
	}
	if err == nil && s.fromGuest && f.Kind == Message {
		err = checkElements(f.Payload)
	}
	if err != nil || f.Kind != Failure {
		return f, err
	}
	failure := new(Error)
	if err := Unmarshal(f.Payload, failure); err != nil {
		return Frame{}, err
	}
	return Frame{}, failure
}

// SendMessage sends v as a Message.
func (s *Stream) SendMessage(v any) error { return s.sendValue(Message, v) }

// Fail sends err as a Failure.
func (s *Stream) Fail(err error) error { return s.sendValue(Failure, AsError(err)) }

func (s *Stream) sendValue(kind Kind, v any) error {
	payload, err := Marshal(v)
	if err != nil {
		return err
	}
	return s.Send(Frame{kind, payload})
}

// ReceiveMessage reads a Message into v.
func (s *Stream) ReceiveMessage(v any) error {
	f, err := s.Receive()
	if err != nil {
		return err
	}
	return f.message(v)
}

func (f Frame) message(v any) error {
	if f.Kind != Message {
		return fmt.Errorf("got a frame of kind %d in place of a message", f.Kind)
	}
	return Unmarshal(f.Payload, v)
}

// OnClose has each [Stream.Close] call do. It must come before the stream is shared.
func (s *Stream) OnClose(do func()) { s.closed = do }

// Close ends the call.
func (s *Stream) Close() error {
	if s.closed != nil {
		s.closed()
	}
	return s.conn.Close()
}
