package wire

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
)

type countedConn struct {
	net.Conn
	bytes atomic.Int64
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

func TestFilesArePackedOnlyWhereBothSidesAgree(t *testing.T) {
	text, noise := bytes.Repeat([]byte("a line of text\n"), 10_000), make([]byte, 100_000)
	_, _ = rand.Read(noise)
	for name, c := range map[string]struct {
		can, asks, smaller bool
		content            []byte
	}{
		"a far guest":    {true, true, true, text},
		"an older guest": {false, true, false, text},
		"a local guest":  {true, false, false, text},
		"noise":          {true, true, false, noise},
		"a large frame":  {true, true, false, make([]byte, maxPacked+1)},
	} {
		t.Run(name, func(t *testing.T) {
			h := Handlers{}
			ReadFiles.Handle(h, func(context.Context, Files) ([][]byte, error) { return [][]byte{c.content}, nil })
			manager, guest := net.Pipe()
			go func() {
				if s, err := Accept(guest, Hello{Packs: c.can}); err == nil {
					s.Serve(t.Context(), h)
				}
			}()
			link := &countedConn{Conn: manager}
			s, _, err := Dial(link)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			if c.asks {
				s.Pack()
			}
			got, err := ReadFiles.Call(t.Context(), s, Files{})
			if err != nil || len(got) != 1 || !bytes.Equal(got[0], c.content) {
				t.Fatalf("the content did not arrive: %v", err)
			}
			if sent := link.bytes.Load(); (sent < int64(len(c.content)/10)) != c.smaller {
				t.Errorf("%d bytes took %d", len(c.content), sent)
			}
		})
	}
}

type cannedConn struct {
	io.Reader
	io.WriteCloser
}

func TestAHostilePackedFrameIsRefused(t *testing.T) {
	packed := func(says, holds int) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(says)), appendPacked(nil, make([]byte, holds))[sizeBytes:]...)
	}
	for name, payload := range map[string][]byte{
		"a bomb":             packed(16<<20, 16<<20),
		"a bomb that lies":   packed(1000, 16<<20),
		"more than it says":  packed(1000, 1001),
		"less than it says":  packed(1000, 999),
		"frames upon frames": append(packed(1000, 1000), packed(0, 1000)[sizeBytes:]...),
		"no size":            {1},
		"no DEFLATE":         {0, 0, 0, 2, 'h', 'i'},
		"not asked for":      packed(1000, 1000),
	} {
		s := NewStream(cannedConn{Reader: bytes.NewReader(Frame{Data | packedBit, payload}.Append(nil))})
		s.packs = name != "not asked for"
		if _, err := s.Receive(); !errors.Is(err, errPacked) || cap(s.unpacked) > maxPacked {
			t.Errorf("%s: %v, with %d bytes held", name, err, cap(s.unpacked))
		}
	}
}
