package sandbox

import (
	"context"
	"io"

	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// DialPort connects to a port of a running sandbox, with no forward. Ending ctx breaks the connection.
func (s *Service) DialPort(ctx context.Context, caller auth.Caller, name string, port uint16) (io.ReadWriteCloser, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return nil, err
	}
	conn, err := s.dialPort(ctx, wire.PortRef{Sandbox: b.row().ID, Port: port})
	if err != nil {
		return nil, machine.Translate(err)
	}
	return conn, nil
}
