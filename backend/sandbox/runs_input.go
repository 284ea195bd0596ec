package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// SendInput gives a run input without a stream, and with end then closes its input. It waits while the run has much unread.
func (s *Service) SendInput(ctx context.Context, caller auth.Caller, id string, data []byte, end bool) error {
	run, err := s.findRun(caller, auth.Work, id)
	if err != nil {
		return err
	}
	run.typed.Store(true)
	for {
		n := min(len(data), wire.InputWindow)
		_, err := machine.Call(ctx, s.Machine, run.ref.Sandbox, wire.FeedRun, wire.Feed{RunRef: run.ref, Data: data[:n], End: end && n == len(data)})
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
