package wire

import (
	"bytes"
	"context"
	"errors"
	"net"
	"testing"
)

func code(err error) string {
	if said, ok := errors.AsType[*Error](err); ok {
		return said.Code
	}
	return ""
}

func TestCalls(t *testing.T) {
	const echo, hang, absent Op[string, string] = "echo", "hang", "absent"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h := Handlers{}
	echo.Handle(h, func(_ context.Context, s string) (string, error) { return s, nil })
	hang.Handle(h, func(ctx context.Context, _ string) (string, error) {
		cancel()
		<-ctx.Done()
		return "", nil
	})
	manager, guest := net.Pipe()
	go func() {
		if s, err := Accept(guest, Hello{CPUs: 3}); err == nil {
			s.Serve(t.Context(), h)
		}
	}()
	s, hello, err := Dial(manager)
	if err != nil || hello.CPUs != 3 {
		t.Fatalf("got %+v, %v", hello, err)
	}
	defer s.Close()
	if _, err := absent.Call(ctx, s, ""); code(err) != "unsupported" {
		t.Errorf("a call that the guest lacks: %v", err)
	}
	if _, err := hang.Call(ctx, s, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call: %v", err)
	}
	if got, err := echo.Call(t.Context(), s, "\xff\x00"); err != nil || got != "\xff\x00" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	manager, guest := net.Pipe()
	defer manager.Close()
	go func() {
		if stream := NewStream(guest); stream.ReceiveMessage(new(Hello)) == nil {
			_ = stream.SendMessage(Hello{Version: Version + 1})
		}
	}()
	if _, _, err := Dial(manager); code(err) != "protocol_mismatch" {
		t.Errorf("got %v", err)
	}
}

func TestAHugeFrameIsRefusedUnread(t *testing.T) {
	var buf []byte
	if _, err := ReadFrame(bytes.NewReader([]byte{0, 0xff, 0xff, 0xff, 0xff}), &buf); code(err) != "too_large" || buf != nil {
		t.Errorf("got %v, with a buffer of %d bytes", err, cap(buf))
	}
}
