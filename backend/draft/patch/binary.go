package patch

import (
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
)

const (
	base85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	// lineLengths holds the letter that starts a line of 1, 2, ... bytes.
	lineLengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	lineSize    = len(lineLengths)
)

// writeLiteral writes one half of a binary patch: the whole content, deflated.
func writeLiteral(w io.Writer, b blob) error {
	fmt.Fprintf(w, "literal %d\n", b.Size)
	encoder := &lineEncoder{w: w}
	z, err := zlib.NewWriterLevel(encoder, zlib.BestSpeed)
	if err != nil {
		return err
	}
	if err := b.copyTo(z); err != nil {
		return err
	}
	if err := z.Close(); err != nil {
		return err
	}
	if err := encoder.flush(); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

// lineEncoder writes bytes as lines of git's base 85.
type lineEncoder struct {
	w    io.Writer
	in   [lineSize]byte
	n    int
	line []byte
}

func (e *lineEncoder) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n := copy(e.in[e.n:], p[done:])
		done += n
		if e.n += n; e.n == lineSize {
			if err := e.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(p), nil
}

func (e *lineEncoder) flush() error {
	if e.n == 0 {
		return nil
	}
	clear(e.in[e.n:])
	e.line = append(e.line[:0], lineLengths[e.n-1])
	for i := 0; i < e.n; i += 4 {
		var group [5]byte
		v := binary.BigEndian.Uint32(e.in[i:])
		for j := len(group) - 1; j >= 0; j-- {
			group[j], v = base85[v%85], v/85
		}
		e.line = append(e.line, group[:]...)
	}
	e.line, e.n = append(e.line, '\n'), 0
	_, err := e.w.Write(e.line)
	return err
}
