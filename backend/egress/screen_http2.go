package egress

import (
	"cmp"
	"encoding/binary"
	"strings"

	"golang.org/x/net/http2/hpack"
)

// What HTTP/2 without TLS starts with, as gRPC speaks it.
const (
	http2Line    = "PRI * HTTP/2.0"
	http2Preface = "\r\nSM\r\n\r\n"
)

const (
	frameHeader       = 9
	headersFrame      = 1
	continuationFrame = 9
	endHeadersFlag    = 0x4
	paddedFlag        = 0x8
	priorityFlag      = 0x20
)

// frames checks the authority of each HTTP/2 request.
func (s screen) frames() error {
	var refusal error
	decoder := hpack.NewDecoder(4096, func(field hpack.HeaderField) {
		if refusal == nil && (field.Name == ":authority" || strings.EqualFold(field.Name, "host")) {
			refusal = s.check("HTTP/2 request", field.Value)
		}
	})
	decoder.SetAllowedMaxDynamicTableSize(maxHead)
	decoder.SetMaxStringLength(maxHead)
	held, err := s.take(len(http2Preface))
	if err != nil || string(held) != http2Preface {
		return cmp.Or(err, malformed("an HTTP/2 preface"))
	}
	// A failure to write shows at the next read.
	_, _ = s.out.WriteString("\n" + http2Preface)
	for {
		header, err := s.in.Peek(frameHeader)
		if err != nil {
			return err
		}
		size, kind, flags := frameHeader+int(binary.BigEndian.Uint32(header)>>8), header[3], header[4]
		if kind != headersFrame && kind != continuationFrame {
			if err := s.pass(int64(size)); err != nil {
				return err
			}
			continue
		}
		if size > maxHead {
			return malformed("an HTTP/2 request")
		}
		if held, err = s.take(size); err != nil {
			return err
		}
		block, ok := headerBlock(held[frameHeader:], kind, flags)
		if _, err = decoder.Write(block); err == nil && flags&endHeadersFlag != 0 {
			err = decoder.Close()
		}
		if refusal != nil || err != nil || !ok {
			return cmp.Or(refusal, malformed("an HTTP/2 request"))
		}
		_, _ = s.out.Write(held)
	}
}

// headerBlock returns a frame's payload without its padding and priority.
func headerBlock(payload []byte, kind, flags byte) ([]byte, bool) {
	start, end := 0, len(payload)
	if kind == headersFrame && flags&paddedFlag != 0 {
		if start++; end > 0 {
			end -= int(payload[0])
		}
	}
	if kind == headersFrame && flags&priorityFlag != 0 {
		start += 5
	}
	if start > end {
		return nil, false
	}
	return payload[start:end], true
}
