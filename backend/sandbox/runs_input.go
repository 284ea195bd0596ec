package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// SendInput gives a run input without a stream, and with end then closes its input. It waits while
// the run has much unread, and refuses with [api.CodeInvalidRequest] if its input is closed.
func (s *Service) SendInput(ctx context.Context, caller auth.Caller, id string, data []byte, end bool) error {
	run, err := s.findRun(caller, auth.Work, id)
	if err != nil {
		return err
	}
	run.typed.Store(true)
	for {
		n := min(len(data), wire.InputWindow)
		piece := wire.Feed{RunRef: run.ref, Data: data[:n], End: end && n == len(data)}
		_, err := machine.Call(ctx, s.Machine, run.ref.Sandbox, wire.FeedRun, piece)
		if api.IsCode(err, api.CodeUnsupported) {
			// An older guest serves on until its sandboxes stop.
			err = s.feed(run, piece.Data, piece.End)
		}
		if data = data[n:]; err != nil || len(data) == 0 {
			return err
		}
	}
}

// ResizeTerminal sets the size of a run's terminal, if it has one.
func (s *Service) ResizeTerminal(ctx context.Context, caller auth.Caller, id string, rows, cols uint16) error {
	run, err := s.findRun(caller, auth.Work, id)
	if err != nil {
		return err
	}
	_, err = machine.Call(ctx, s.Machine, run.ref.Sandbox, wire.ResizeRun, wire.Resize{RunRef: run.ref, Rows: rows, Cols: cols})
	return run.unlessGone(err)
}

// feed sends input on a stream, and so does not learn whether the run takes it.
func (s *Service) feed(run *liveRun, data []byte, end bool) error {
	stream, err := machine.Open(s.ctx, s.Machine, run.ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: run.ref, Follow: true})
	if err != nil {
		return err
	}
	defer stream.Close()
	if len(data) > 0 {
		err = stream.Send(wire.Frame{Kind: wire.Stdin, Payload: data})
	}
	if err == nil && end {
		err = stream.Send(wire.Frame{Kind: wire.StdinEOF})
	}
	return machine.Translate(err)
}
