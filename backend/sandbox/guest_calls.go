package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// guestHandlers answers what guests ask.
func (s *Service) guestHandlers() wire.Handlers {
	h := wire.Handlers{}
	wire.Connect.HandleStream(h, func(ctx context.Context, request wire.Connection, stream *wire.Stream) error {
		return s.answerAtLength(ctx, request.Sandbox, func(ctx context.Context, b *box, cut context.CancelCauseFunc) error {
			return s.connect(ctx, b, request, stream, cut)
		})
	})
	wire.JudgeRun.HandleStream(h, s.judgeRun)
	wire.JudgeExec.HandleStream(h, s.judgeExec)
	wire.CallTool.HandleStream(h, func(ctx context.Context, request wire.ToolRequest, stream *wire.Stream) error {
		return s.answerAtLength(ctx, request.Sandbox, func(ctx context.Context, b *box, _ context.CancelCauseFunc) error {
			return s.callTool(ctx, b, request, stream)
		})
	})
	wire.Listening.Handle(h, s.portOpened)
	return h
}

// askingBox returns the sandbox that a guest's call names, if that guest holds it.
func (s *Service) askingBox(ctx context.Context, id string) (*box, error) {
	if b := s.boxByID(id); b != nil && b.row().State != api.Unknown && s.Machine.Holds(ctx, id) {
		return b, nil
	}
	return nil, errNoSandbox(id)
}

// answerAtLength is for an answer that lasts. [Service.Close] ends its context, as cut does, and waits for it.
func (s *Service) answerAtLength(ctx context.Context, id string, answer func(_ context.Context, _ *box, cut context.CancelCauseFunc) error) error {
	b, err := s.askingBox(ctx, id)
	if err != nil {
		return err
	}
	if !s.enterBackground() {
		return errClosing()
	}
	defer s.background.Done()
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	defer context.AfterFunc(s.ctx, func() { cut(errClosing()) })()
	return answer(ctx, b, cut)
}

// untilHangUp is for a call after which the guest says no more, and hangs up once its program no longer waits.
func untilHangUp(ctx context.Context, stream *wire.Stream) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = stream.Receive()
		cancel()
	}()
	return ctx, cancel
}

// tellHeld returns what tells the guest that a person is being asked.
func tellHeld(stream *wire.Stream) func() {
	return func() { _ = stream.SendMessage(wire.Verdict{Held: true}) }
}
