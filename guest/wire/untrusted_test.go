package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/hashicorp/yamux"
)

// dialMock returns the manager's session, and the bare other end of it.
func dialMock(t *testing.T) (*Session, *yamux.Session) {
	near, far := net.Pipe()
	accepted := make(chan *Session)
	go func() {
		guest, _ := Accept(far, Hello{})
		accepted <- guest
	}()
	manager, _, err := Dial(near)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = manager.Close() })
	return manager, (<-accepted).mux
}

func TestRepliesAreBounded(t *testing.T) {
	framed := func(v any) []byte {
		payload, _ := Marshal(v)
		return Frame{Message, payload}.Append(nil)
	}
	half := make([]int, maxReplyElements/2-1)
	manager, guest := dialMock(t)
	for name, c := range map[string]struct {
		reply []byte
		want  string
	}{
		"all that is allowed":  {framed([][]int{half, half}), ""},
		"one element more":     {framed([][]int{half, half, {}}), "lists more"},
		"bytes like a list":    {framed([]any{"\x9a\xff\xff\xff\xff", []byte{0x9f}, 1.5, uint64(0x9aff << 48)}), ""},
		"a list of no length":  {Frame{Message, []byte{0x9f, 0, 0xff}}.Append(nil), "malformed"},
		"a head that is cut":   {Frame{Message, []byte{0x5b, 0xff}}.Append(nil), "malformed"},
		"a frame past the cap": {binary.BigEndian.AppendUint32([]byte{0}, MaxFrame+1), "over the limit"},
	} {
		go func() {
			if conn, err := guest.Accept(); err == nil {
				_, _ = conn.Write(c.reply)
			}
		}()
		_, err := Op[Nothing, any]("x").Call(t.Context(), manager, Nothing{})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAGuestsCallsAreBounded(t *testing.T) {
	manager, guest := dialMock(t)
	manager.guestCalls = 2
	go manager.Serve(t.Context(), Handlers{})
	var calls [3]*yamux.Stream
	for i := range calls {
		var err error
		if calls[i], err = guest.OpenStream(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := calls[2].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("one call too many got %v", err)
	}
	_, _ = calls[0].Write(binary.BigEndian.AppendUint32([]byte{0}, maxGuestFrame+1))
	if _, err := NewStream(calls[0]).Receive(); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("a large call got %v", err)
	}
}
