// Package wire is the protocol between the manager and a guest. It runs over
// any byte stream: a hello, then yamux, with one stream for each call.
package wire

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// MaxFrame bounds what either side buffers for one frame.
const MaxFrame = 16 << 20

// HeaderSize is the length of a frame's kind and size.
const HeaderSize = 5

// Kind says what a frame holds.
type Kind byte

// The kinds of frame. Gap, Ack, InputAck and Backlog hold one number.
const (
	// Message is a request or a reply, in CBOR.
	Message Kind = iota
	Stdout
	Stderr
	// Failure is an [Error], in place of whatever was due.
	Failure
	// Data is a piece of a file.
	Data
	// End closes a run's output, a file or a list.
	End
	// Gap counts output that the log no longer holds.
	Gap
	Stdin
	// StdinEOF closes a run's input.
	StdinEOF
	// Ack is the offset up to which a reader has consumed the output.
	Ack
	// InputAck is the offset up to which a run has consumed its owner's input.
	InputAck
	// Backlog is how much output there was when a reader came.
	Backlog
	// WindowSize is the terminal's size for the output that follows.
	WindowSize
	// Timing holds the steps of a call whose [Trace] asked for them, in CBOR.
	Timing
)

// Frame is one unit of a stream.
type Frame struct {
	Kind    Kind
	Payload []byte
}

// Number makes a frame that holds n.
func Number(kind Kind, n int64) Frame {
	return Frame{kind, binary.BigEndian.AppendUint64(nil, uint64(n))}
}

// Number returns the number that f holds, or 0 if it holds none.
func (f Frame) Number() int64 {
	if len(f.Payload) != 8 {
		return 0
	}
	return max(int64(binary.BigEndian.Uint64(f.Payload)), 0)
}

// Window makes a WindowSize frame.
func Window(rows, cols uint16) Frame { return Number(WindowSize, int64(rows)<<16|int64(cols)) }

// Window returns the size that a WindowSize frame holds.
func (f Frame) Window() (rows, cols uint16) { return uint16(f.Number() >> 16), uint16(f.Number()) }

// Append appends the bytes of f to buf.
func (f Frame) Append(buf []byte) []byte { return append(f.appendHeader(buf), f.Payload...) }

func (f Frame) appendHeader(buf []byte) []byte {
	return binary.BigEndian.AppendUint32(append(buf, byte(f.Kind)), uint32(len(f.Payload)))
}

// Cut returns the frame at the start of what [Frame.Append] made, without a copy.
func Cut(frames []byte) Frame {
	return Frame{Kind(frames[0]), frames[HeaderSize:][:binary.BigEndian.Uint32(frames[1:])]}
}

// ReadFrame reads one frame, into *buf if that is large enough. The payload is
// valid until buf is used again.
func ReadFrame(r io.Reader, buf *[]byte) (Frame, error) { return readFrame(r, buf, MaxFrame) }

func readFrame(r io.Reader, buf *[]byte, limit int) (Frame, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	if size > limit {
		return Frame{}, tooLarge(size, limit)
	}
	if size > cap(*buf) {
		*buf = make([]byte, size)
	}
	f := Frame{Kind(header[0]), (*buf)[:size]}
	_, err := io.ReadFull(r, f.Payload)
	return f, err
}

func tooLarge(size, limit int) error {
	return Errorf("too_large", "a message of %d bytes is over the limit of %d MiB", size, limit>>20).
		Hintf("Ask for less at once.")
}

// Paths and arguments are bytes, so strings need not be UTF-8.
var decoder = sync.OnceValues(cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 21, MaxMapPairs: 1 << 21}.DecMode)

// Marshal encodes v as the protocol does.
func Marshal(v any) ([]byte, error) { return cbor.Marshal(v) }

// Unmarshal decodes what [Marshal] made. It skips fields that it does not know.
func Unmarshal(data []byte, v any) error {
	mode, err := decoder()
	if err != nil {
		return err
	}
	if err := mode.Unmarshal(data, v); err != nil {
		return fmt.Errorf("malformed message: %w", err)
	}
	return nil
}
