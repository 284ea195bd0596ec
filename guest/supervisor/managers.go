//go:build linux

package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

var errNoManager = errors.New("no manager is running")

// managers holds the sessions that are open. The newest is asked.
type managers struct {
	mu       sync.Mutex
	sessions []*wire.Session
}

func (m *managers) add(s *wire.Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions = append(m.sessions, s)
}

func (m *managers) remove(s *wire.Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions = slices.DeleteFunc(m.sessions, func(other *wire.Session) bool { return other == s })
}

// hangUp ends every session.
func (m *managers) hangUp() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.sessions {
		_ = s.Close()
	}
}

func (m *managers) newest() (*wire.Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.sessions) == 0 {
		return nil, errNoManager
	}
	return m.sessions[len(m.sessions)-1], nil
}

// ask puts a question to the manager, and returns its last word with the
// stream, which the caller closes. While a person is being asked, the timeout
// of the run rests. Ending ctx withdraws the question, and later breaks the stream.
func ask[Request any](ctx context.Context, g *guest, op wire.Op[Request, wire.Verdict], request Request, about wire.RunRef) (wire.Verdict, *wire.Stream, error) {
	return askThen(ctx, g, op, request, about, func() {})
}

// askThen is ask, and calls held once if a person is being asked.
func askThen[Request any](ctx context.Context, g *guest, op wire.Op[Request, wire.Verdict], request Request, about wire.RunRef, held func()) (wire.Verdict, *wire.Stream, error) {
	held = sync.OnceFunc(held)
	end, err := g.questions.begin(ctx)
	if err != nil {
		return wire.Verdict{}, nil, err
	}
	defer end()
	session, err := g.managers.newest()
	if err != nil {
		return wire.Verdict{}, nil, err
	}
	stream, err := op.Open(ctx, session, request)
	if err != nil {
		return wire.Verdict{}, nil, err
	}
	for resting := false; ; {
		var verdict wire.Verdict
		if err := stream.ReceiveMessage(&verdict); err != nil {
			_ = stream.Close()
			return wire.Verdict{}, nil, err
		}
		if !verdict.Held {
			return verdict, stream, nil
		}
		held()
		if r := g.liveRun(about); r != nil && !resting {
			resting = true
			defer r.clock.rest()()
		}
	}
}
