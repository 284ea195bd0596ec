package sandbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// StepAside readies the guests for another manager, after which this one must exit. Without force
// it refuses if that would lose something. faceLoses is what the face would lose, or "".
func (s *Service) StepAside(ctx context.Context, caller auth.Caller, force bool, faceLoses string) error {
	if err := caller.May(auth.Administer); err != nil {
		return err
	}
	loses := cmp.Or(s.atStake(), faceLoses)
	if loses == "" || force {
		ctx = context.WithoutCancel(ctx)
		if s.Machine.HoldQuestions(ctx, true) > 0 {
			loses = "a sandbox waits for a decision"
		}
		// Again, since only now can no sandbox begin anything.
		if loses = cmp.Or(s.atStake(), loses); loses == "" || force {
			return nil
		}
		s.Machine.HoldQuestions(ctx, false)
	}
	return api.Errorf(api.CodeWrongState, "%s", loses).Hintf("Try again later, or with force.")
}

// atStake names something that lives only in this manager, or returns "".
func (s *Service) atStake() string {
	if s.desk.Waits() {
		return "an approval is waiting"
	}
	if key, err := s.vault.Key(); err == nil && key.Source == api.KeyPassphrase && !key.Locked {
		return "it holds the passphrase of the secrets"
	}
	if s.forwards.Carries() {
		return "a forwarded port has an open connection"
	}
	for _, b := range s.boxes() {
		if slices.ContainsFunc(b.network.connections.List(), func(c api.Connection) bool { return c.EndedAt == nil }) {
			return "sandbox " + b.row().Name + " has an open connection"
		}
		if !b.mu.TryLock() {
			return "it is at work on sandbox " + b.row().Name
		}
		b.mu.Unlock()
	}
	for _, server := range s.tools.List() {
		if server.State == api.ToolServerStarting || server.State == api.ToolServerRunning {
			return "the tool server " + server.Name + " is running"
		}
	}
	for _, m := range s.Machine.All() {
		if m.Lit() && !m.On() {
			return "machine " + m.Name + " is starting or stopping"
		}
	}
	return ""
}

// whenReady keeps the questions that waited for this manager until it knows its sandboxes.
func (s *Service) whenReady(handlers wire.Handlers, ready func() bool) wire.Handlers {
	for op, serve := range handlers {
		handlers[op] = func(ctx context.Context, request []byte, stream *wire.Stream) error {
			// Until it also knows its own port, it would refuse every address of this computer.
			for op == string(wire.Connect) && s.uplink.port.Load() == 0 && s.ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			if !ready() {
				return errClosing()
			}
			return serve(ctx, request, stream)
		}
	}
	return handlers
}

// checkGuestAge returns nothing for a guest that is up to date.
func checkGuestAge(m *machine.Machine, guest *machine.Guest) []api.Check {
	if !guest.Outdated() {
		return nil
	}
	renew := "stop them and run `draftbox restart`"
	if m.Managed() {
		renew = "run `draftbox machine stop " + m.Name + "`"
	}
	return []api.Check{{
		Name: "guest version", Status: api.CheckWarn,
		Message: "the guest is " + api.DescribeVersion(guest.Build) + ", and serves on so that its sandboxes keep running",
		Hint:    "When their runs have ended, " + renew + ". Drafts are kept.",
	}}
}
