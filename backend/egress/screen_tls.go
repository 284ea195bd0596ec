package egress

import (
	"encoding/binary"

	"golang.org/x/crypto/cryptobyte"
)

const (
	recordHeader     = 5
	changeCipherSpec = 20
	handshake        = 22
	clientHello      = 1
	serverName       = 0
)

// startsTLS waits for more than a byte only where that one could start a record.
func (s screen) startsTLS() bool {
	if b, err := s.in.Peek(1); err != nil || b[0] < changeCipherSpec || b[0] > handshake {
		return false
	}
	if b, err := s.in.Peek(2); err != nil || b[1] == 3 || b[1] >= 0x10 {
		return err == nil && b[1] == 3
	}
	// Some servers overlook a first record's version.
	b, err := s.in.Peek(recordHeader + 1)
	return err == nil && b[0] == handshake && b[recordHeader] == clientHello
}

// records checks each hello, since a server can ask for a second.
func (s screen) records() error {
	for greeted := false; ; {
		header, err := s.in.Peek(recordHeader)
		if err != nil {
			return err
		}
		size := int(binary.BigEndian.Uint16(header[3:]))
		if header[0] == handshake && (!greeted || s.startsHello(size)) {
			greeted, err = true, s.hello()
		} else {
			err = s.pass(int64(recordHeader + size))
		}
		if err != nil {
			return err
		}
	}
}

// startsHello tells a hello from the other handshake records, some of which are encrypted.
func (s screen) startsHello(size int) bool {
	const telling = 6 // Its type, length and version.
	b, err := s.in.Peek(recordHeader + min(size, telling))
	if err != nil || size < telling {
		return true
	}
	b = b[recordHeader:]
	return b[0] == clientHello && b[1] <= 1 && b[4] == 3 && b[5] <= 4
}

// hello holds back the records of a hello until it is whole.
func (s screen) hello() error {
	var held, message []byte
	length := func() int { return 4 + int(binary.BigEndian.Uint32(message)&0xffffff) }
	for len(message) < 4 || len(message) < length() {
		header, err := s.take(recordHeader)
		if err != nil {
			return err
		}
		if header[0] != handshake || len(held) > maxHead {
			return malformed("a TLS hello")
		}
		fragment, err := s.take(int(binary.BigEndian.Uint16(header[3:])))
		if err != nil {
			return err
		}
		held, message = append(append(held, header...), fragment...), append(message, fragment...)
	}
	names, ok := serverNames(message[4:])
	if !ok || message[0] != clientHello || len(message) != length() {
		return malformed("a TLS hello")
	}
	for _, name := range names {
		if err := s.check("TLS hello", name); err != nil {
			return err
		}
	}
	_, err := s.out.Write(held)
	return err
}

func serverNames(hello cryptobyte.String) (names []string, ok bool) {
	const versionAndRandom = 2 + 32
	var skipped, extensions cryptobyte.String
	if !hello.Skip(versionAndRandom) || !hello.ReadUint8LengthPrefixed(&skipped) ||
		!hello.ReadUint16LengthPrefixed(&skipped) || !hello.ReadUint8LengthPrefixed(&skipped) {
		return nil, false
	}
	if !hello.Empty() && !hello.ReadUint16LengthPrefixed(&extensions) {
		return nil, false
	}
	for !extensions.Empty() {
		var kind uint16
		var body, list, name cryptobyte.String
		if !extensions.ReadUint16(&kind) || !extensions.ReadUint16LengthPrefixed(&body) ||
			kind == serverName && (!body.ReadUint16LengthPrefixed(&list) || !body.Empty()) {
			return nil, false
		}
		for !list.Empty() {
			if !list.Skip(1) || !list.ReadUint16LengthPrefixed(&name) {
				return nil, false
			}
			names = append(names, string(name))
		}
	}
	return names, hello.Empty()
}
