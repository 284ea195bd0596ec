package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// packedBit marks the kind of a frame whose payload is its true size, and then DEFLATE.
const packedBit Kind = 0x80

const (
	// minPacked is the size below which packing saves less than it costs.
	minPacked = 512
	// maxPacked bounds what one frame unpacks to. A larger one travels as it is.
	maxPacked = 2 << 20
	sizeBytes = 4
)

// Pack has the calls that carry files compress them from now on, if the guest
// can. That pays on any link but a socket of this computer.
func (s *Session) Pack() { s.packs.Store(s.canPack) }

// carriesFiles leaves out terminals and connections, which must not wait.
func carriesFiles(op string) bool {
	switch op {
	case string(PutLayer), string(ScanLayer), string(ReadLayer), string(ScanDraft), string(ScanSnapshot), string(ReadFile), string(ReadFiles),
		string(PutWrites), string(ReadPath), string(WritePath), string(ScanMount), string(ReadMount), string(PutMount):
		return true
	}
	return false
}

// It is DEFLATE because linking zstd or S2 adds a quarter of a millisecond to each start of PID 1.
var (
	packers = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed)
		return w
	}}
	unpackers = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

// pack returns f as it is where packing gains nothing. It needs the stream's lock.
func (s *Stream) pack(f Frame) Frame {
	if !s.packs || len(f.Payload) < minPacked || len(f.Payload) > maxPacked {
		return f
	}
	if s.packed = appendPacked(s.packed[:0], f.Payload); len(s.packed) >= len(f.Payload) {
		return f
	}
	return Frame{f.Kind | packedBit, s.packed}
}

func appendPacked(buf, payload []byte) []byte {
	to, w := bytes.NewBuffer(binary.BigEndian.AppendUint32(buf, uint32(len(payload)))), packers.Get().(*flate.Writer)
	defer packers.Put(w)
	// A buffer takes every write.
	w.Reset(to)
	_, _ = w.Write(payload)
	_ = w.Close()
	return to.Bytes()
}

var errPacked = errors.New("malformed message: a compressed frame is damaged, too large or was not asked for")

// unpack never holds more than the frame says, and that is at most maxPacked.
func (s *Stream) unpack(f Frame) (Frame, error) {
	if !s.packs || len(f.Payload) < sizeBytes || binary.BigEndian.Uint32(f.Payload) > maxPacked {
		return Frame{}, errPacked
	}
	size := int(binary.BigEndian.Uint32(f.Payload))
	if size > cap(s.unpacked) {
		s.unpacked = make([]byte, size)
	}
	from, r := bytes.NewReader(f.Payload[sizeBytes:]), unpackers.Get().(io.Reader)
	defer unpackers.Put(r)
	err := r.(flate.Resetter).Reset(from, nil)
	if err == nil {
		_, err = io.ReadFull(r, s.unpacked[:size])
	}
	if more, end := r.Read(make([]byte, 1)); err != nil || more > 0 || !errors.Is(end, io.EOF) || from.Len() > 0 {
		return Frame{}, errPacked
	}
	return Frame{f.Kind &^ packedBit, s.unpacked[:size]}, nil
}
