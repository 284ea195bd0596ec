package swap

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
)

// The parts of a WebSocket frame's first two bytes.
const (
	finalBit     = 0x80
	reservedBits = 0x70
	controlBit   = 0x08
	opcodeBits   = 0x0f
	maskedBit    = 0x80
	maxShort     = 125
	length16     = 126
	length64     = 127
)

// maxPiece is the longest frame that is passed on whole.
const maxPiece = 1 << 20

var errFrame = errors.New("the server sent a WebSocket frame that cannot be read")

func (x *exchange) maskSocket(reply *http.Response) error {
	conn, ok := reply.Body.(io.ReadWriteCloser)
	if protocol := reply.Header.Get("Upgrade"); !ok || !strings.EqualFold(protocol, "websocket") {
		return x.errUnreadable("a protocol", protocol)
	}
	if extensions := strings.Join(reply.Header.Values("Sec-WebSocket-Extensions"), ","); extensions != "" {
		return x.errUnreadable("an extension", extensions)
	}
	reply.Status = http.StatusText(reply.StatusCode)
	reply.Body = &maskedSocket{WriteCloser: conn, from: bufio.NewReader(conn), known: x.known}
	return nil
}

// maskedSocket reads a server's frames with their values masked. It may move
// the borders between a message's frames, as RFC 6455 lets a proxy do.
type maskedSocket struct {
	io.WriteCloser
	masker
	known func() forms
	from  *bufio.Reader
	// head is the first byte of the frame of which left bytes are unread.
	head  byte
	left  uint64
	ready []byte
}

func (s *maskedSocket) Read(p []byte) (_ int, err error) {
	if len(s.ready) == 0 {
		if s.ready, err = s.frame(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func (s *maskedSocket) frame() ([]byte, error) {
	if s.left == 0 {
		if err := s.readHead(); err != nil {
			return nil, err
		}
	}
	payload := make([]byte, min(s.left, maxPiece))
	if _, err := io.ReadFull(s.from, payload); err != nil {
		return nil, err
	}
	s.left -= uint64(len(payload))
	s.forms = s.known()
	head := s.head
	if head&controlBit != 0 {
		return encodeFrame(head, []byte(s.forms.maskText(string(payload)))), nil
	}
	if s.left > 0 {
		head &^= finalBit
		s.head &^= opcodeBits
	}
	return encodeFrame(head, s.next(payload, head&finalBit != 0)), nil
}

func (s *maskedSocket) readHead() error {
	var start [2]byte
	if _, err := io.ReadFull(s.from, start[:]); err != nil {
		return err
	}
	s.head, s.left = start[0], uint64(start[1])
	if s.head&reservedBits != 0 || s.left&maskedBit != 0 || s.head&controlBit != 0 && s.left > maxShort {
		return errFrame
	}
	var length [8]byte
	from := 0
	switch s.left {
	case length16:
		from = 6
	case length64:
	default:
		return nil
	}
	_, err := io.ReadFull(s.from, length[from:])
	s.left = binary.BigEndian.Uint64(length[:])
	return err
}

func encodeFrame(head byte, payload []byte) []byte {
	frame := append(make([]byte, 0, 10+len(payload)), head)
	switch n := len(payload); {
	case n <= maxShort:
		frame = append(frame, byte(n))
	case n <= math.MaxUint16:
		frame = binary.BigEndian.AppendUint16(append(frame, length16), uint16(n))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, length64), uint64(n))
	}
	return append(frame, payload...)
}
