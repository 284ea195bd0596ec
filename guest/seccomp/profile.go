//go:build linux

package seccomp

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
)

const maxProfileSize = 1 << 20

// A profile is Docker's seccomp file. An unknown key is an error, since a misspelt one could drop
// a denial; so the keys that mean nothing here are listed too.
type profile struct {
	DefaultAction string
	Syscalls      []rule

	Schema json.RawMessage `json:"$schema"`
	Comment, Architectures, ArchMap, Flags, ListenerPath, ListenerMetadata,
	DefaultErrno, DefaultErrnoRet json.RawMessage
}

type rule struct {
	Name               string
	Names              []string
	Action             string
	ErrnoRet           *uint32
	Args               []condition
	Includes, Excludes requirement

	Comment, Errno json.RawMessage
}

type condition struct {
	Index           uint32
	Op              string
	Value, ValueTwo uint64

	Comment json.RawMessage
}

type requirement struct {
	Caps, Arches []string
	MinKernel    string
}

func parseProfile(data []byte) (profile, error) {
	var p profile
	if len(data) > maxProfileSize {
		return p, fmt.Errorf("it has %d bytes and the limit is 1 MiB; remove rules or comments", len(data))
	}
	data = toUTF8(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&p)
	line := func(offset int64) int {
		return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return p, fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return p, fmt.Errorf("line %d: %s cannot hold this %s; see Docker's seccomp format",
			line(mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	if errors.Is(err, io.EOF) {
		return p, errors.New("it is empty; give a JSON object with defaultAction and syscalls")
	}
	if err != nil {
		return p, fmt.Errorf("it is not in Docker's seccomp format: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return p, fmt.Errorf("line %d: text follows the profile; keep one JSON object", line(decoder.InputOffset()))
	}
	return p, nil
}

// toUTF8 drops a byte-order mark, and decodes the UTF-16 that one may announce.
func toUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	}
	units := make([]uint16, len(data)/2-1)
	for i := range units {
		units[i] = order.Uint16(data[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
