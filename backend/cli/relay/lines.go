package relay

import (
	"bufio"
	"bytes"
	"errors"
)

// maxLine is the manager's limit on a body.
const maxLine = 8 << 20

// readLine returns a line without its ending or a byte-order mark. Of one that
// is too long it returns the outline, in which the id can still be found.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	var short outline
	for {
		var part []byte
		part, err = in.ReadSlice('\n')
		line = append(line, part...)
		if tooLong = tooLong || len(line) > maxLine; tooLong {
			short.add(line)
			line = line[:0]
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if tooLong {
			line = short.kept
		}
		return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), tooLong, err
	}
}

// An outline is a JSON object with the objects and arrays in it emptied.
type outline struct {
	kept            []byte
	depth           int
	quoted, escaped bool
}

func (o *outline) add(data []byte) {
	const most = 4 << 10
	for _, b := range data {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case b == '\\':
			o.escaped = true
		case b == '"':
			o.quoted = !o.quoted
		case o.quoted:
		case b == '{' || b == '[':
			o.depth++
		case b == '}' || b == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.kept) < most {
			o.kept = append(o.kept, b)
		}
	}
}
