package wire

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// packedBit marks the kind of a frame whose payload is its true size, and then zstd.
const packedBit Kind = 0x80

const (
	// minPacked is the size below which packing saves less than it costs.
	minPacked = 512
	// maxPacked bounds what one frame unpacks to. A larger one travels as it is.
	maxPacked = 2 << 20
	sizeBytes = 4
	// packers is how many frames are packed, or unpacked, at once.
	packers = 4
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

// Both are made at first use, so that PID 1 and a local machine never pay for them.
var (
	packer = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(packers),
			zstd.WithWindowSize(maxPacked/2), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	})
	unpacker = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(packers), zstd.WithDecoderMaxMemory(maxPacked), zstd.WithDecodeAllCapLimit(true))
	})
)

// pack returns f as it is unless that would be longer. It needs the stream's lock.
func (s *Stream) pack(f Frame) Frame {
	if !s.packs || len(f.Payload) < minPacked || len(f.Payload) > maxPacked {
		return f
	}
	encoder, err := packer()
	if err != nil {
		return f
	}
	s.packed = encoder.EncodeAll(f.Payload, binary.BigEndian.AppendUint32(s.packed[:0], uint32(len(f.Payload))))
	if len(s.packed) >= len(f.Payload) {
		return f
	}
	return Frame{f.Kind | packedBit, s.packed}
}

var errPacked = errors.New("malformed message: a compressed frame is damaged, too large or was not asked for")

// unpack never holds more than the frame says, and that is at most maxPacked.
func (s *Stream) unpack(f Frame) (Frame, error) {
	if !s.packs || len(f.Payload) < sizeBytes {
		return Frame{}, errPacked
	}
	size := binary.BigEndian.Uint32(f.Payload)
	decoder, err := unpacker()
	if err != nil || size > maxPacked {
		return Frame{}, errPacked
	}
	if int(size) > cap(s.unpacked) {
		s.unpacked = make([]byte, size)
	}
	payload, err := decoder.DecodeAll(f.Payload[sizeBytes:], s.unpacked[:0:size])
	if err != nil || len(payload) != int(size) {
		return Frame{}, errPacked
	}
	return Frame{f.Kind &^ packedBit, payload}, nil
}
