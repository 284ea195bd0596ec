package wire

import (
	"context"
	"fmt"
	"net"
	"testing"
)

func TestStepsComeOnlyWhenAskedFor(t *testing.T) {
	const marks, fails, older, garbled Op[Nothing, string] = "marks", "fails", "older", "garbled"
	h := Handlers{}
	marks.Handle(h, func(ctx context.Context, _ Nothing) (string, error) {
		TraceOf(ctx).Mark(StepQueue)
		return TraceOf(ctx).ID, nil
	})
	fails.Handle(h, func(context.Context, Nothing) (string, error) { return "", Errorf("refused", "no") })
	older.HandleStream(h, func(_ context.Context, _ Nothing, s *Stream) error { return s.SendMessage("plain") })
	garbled.HandleStream(h, func(_ context.Context, _ Nothing, s *Stream) error {
		_ = s.Send(Frame{Timing, []byte{0x9f}})
		return s.SendMessage("plain")
	})
	manager, guest := net.Pipe()
	go func() {
		if s, err := Accept(guest, Hello{}); err == nil {
			s.Serve(t.Context(), h)
		}
	}()
	s, _, err := Dial(manager)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, test := range []struct {
		op    Op[Nothing, string]
		timed bool
		want  string
	}{
		{marks, true, "id <nil> queue serve"}, {marks, false, "id <nil>"}, {fails, true, " no serve"},
		{older, true, "plain <nil>"}, {garbled, true, "plain <nil>"},
	} {
		trace := &Trace{ID: "id", Timed: test.timed}
		reply, err := test.op.Call(WithTrace(t.Context(), trace), s, Nothing{})
		got := fmt.Sprint(reply, " ", err)
		for _, step := range trace.Steps {
			got += " " + step.Name
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.op, got, test.want)
		}
	}
}
