package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// guestHandlers answers what guests ask.
func (s *Service) guestHandlers() wire.Handlers {
	h := wire.Handlers{}
	wire.Connect.HandleStream(h, s.connect)
	wire.JudgeRun.HandleStream(h, s.judgeRun)
	wire.JudgeExec.HandleStream(h, s.judgeExec)
	wire.CallTool.HandleStream(h, s.callTool)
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
