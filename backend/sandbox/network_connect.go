package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const auditConnection = "net.connection"

var errGaveUp = errors.New("the program gave up")

// connect answers [wire.Connect], and lasts as long as the connection.
func (s *Service) connect(ctx context.Context, b *box, request wire.Connection, stream *wire.Stream, cut context.CancelCauseFunc) error {
	a := attempt{record: b.row(), host: "localhost", port: request.Port, toHost: request.Host == "", held: tellHeld(stream)}
	if run := s.runIn(a.ID, request.Run); run != nil {
		a.run = request.Run
	}
	var blocked *api.Blocked
	var err error
	if !a.toHost {
		a.host, err = hostrule.Normalise(request.Host)
	}
	if err != nil || a.port == 0 {
		a.host = fmt.Sprintf("%.80q", request.Host)
		blocked = a.refused("that is not a host and a port", "")
	}
	entry := b.network.connections.Add(a.run, a.host, a.port, cut)
	if entry == nil {
		blocked = a.refused(fmt.Sprintf("the sandbox has %d connections already", egress.MaxOpen), "Close some, or make fewer at once.")
		s.metrics.Of(a.Profile).BlockedConnection()
		s.noteBlocked(a.record, a.run, *blocked)
		return stream.SendMessage(wire.Verdict{Message: blocked.Why})
	}
	answered, state, why := false, egress.Closed, ""
	if blocked == nil {
		answered, blocked, err = s.carry(ctx, b, a, entry, stream, watchInside(request.First, stream.Conn(), cut))
	}
	switch {
	case !answered && ctx.Err() != nil:
		state, why = egress.Failed, context.Cause(ctx).Error()
	case blocked != nil:
		state, why = egress.Refused, blocked.Why
		s.metrics.Of(a.Profile).BlockedConnection()
		s.noteBlocked(a.record, a.run, *blocked)
	case !answered:
		state, why = egress.Failed, err.Error()
		s.noteBlocked(a.record, a.run, *a.refused("it is allowed, but failed: "+why, ""))
	case err != nil && !errors.Is(err, wire.ErrReset):
		why = err.Error()
	}
	ended := entry.End(state, why)
	if !answered {
		_ = stream.SendMessage(wire.Verdict{Message: why})
	}
	_ = stream.Close()
	s.audit(a.record, auditConnection, "", fmt.Sprintf("%s %s: address %s, sent %d, received %d, run %s; %s",
		a.action(), state, cmp.Or(ended.Address, "none"), ended.SentBytes, ended.ReceivedBytes, cmp.Or(a.run, "unknown"), ended.Why))
	return nil
}

// carry judges, dials and relays. Answered says that the guest was told to go ahead.
func (s *Service) carry(ctx context.Context, b *box, a attempt, entry *egress.Entry, stream *wire.Stream, inside egress.Inside) (answered bool, _ *api.Blocked, _ error) {
	rule, blocked := s.judgeConnection(ctx, a)
	if blocked != nil {
		return false, blocked, nil
	}
	link, blocked, err := s.dial(ctx, a, rule)
	if blocked != nil || err != nil {
		return false, blocked, err
	}
	defer link.Close()
	swapped, err := s.swapFor(b, a, link, &entry.Counts)
	if err != nil {
		return false, nil, err
	}
	lapse := s.lapse(a, rule, link)
	if swapped != nil {
		lapse = swapped.lapse(lapse)
	}
	entry.Opened(link.Address.String(), rule, lapse)
	if err = ctx.Err(); err == nil {
		err = stream.SendMessage(wire.Verdict{Allowed: true})
	}
	if err != nil {
		return false, nil, err
	}
	if b.network.connections.IsNew(a.action()) {
		s.spawn(func() {
			s.tell(a.target(), a.eventAbout(api.EventConnected, a.action()))
		})
	}
	name := a.host
	if a.toHost {
		// The grant is of a port, by whatever name.
		name = ""
	}
	if swapped != nil {
		err = swapped.Carry(ctx, inside, link, a.toHost)
	} else {
		err = egress.Relay(ctx, inside, link.Conn, name, &entry.Counts)
	}
	if wrong, ok := errors.AsType[*egress.NameError](err); ok {
		hint := ""
		if wrong.Other != "" {
			hint = "Connect to " + wrong.Other + " by that name."
		}
		return true, a.refused(wrong.Error(), hint), nil
	}
	if lost, ok := errors.AsType[secretLostError](err); ok {
		s.noteBlocked(a.record, a.run, *a.refused(lost.Error(), lost.hint()))
	} else if errors.Is(err, errRevoked) {
		s.noteBlocked(a.record, a.run, *a.refused(err.Error(), a.allowHint()))
	}
	return true, nil, err
}

// watchedInside is a connection whose first read is under way from the start,
// so that a question is withdrawn when its program has gone.
type watchedInside struct {
	*wire.Conn
	// early came with the question.
	early []byte
	first sync.WaitGroup
}

func watchInside(early []byte, conn *wire.Conn, cut context.CancelCauseFunc) *watchedInside {
	inside := &watchedInside{Conn: conn, early: early}
	inside.first.Go(func() {
		if _, err := conn.Read(nil); errors.Is(err, wire.ErrReset) {
			cut(errGaveUp)
		}
	})
	return inside
}

func (w *watchedInside) Read(p []byte) (int, error) {
	if n := copy(p, w.early); n > 0 {
		w.early = w.early[n:]
		return n, nil
	}
	w.first.Wait()
	return w.Conn.Read(p)
}
