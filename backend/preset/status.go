package preset

import "github.com/draftbox-dev/draftbox/backend/api"

const (
	// Looks is how often an agent is looked at in its preset's quiet time.
	Looks = 5
	// busyLooks in a row must find output, so that one redraw is not taken for work.
	busyLooks = 3
)

// Look is what a running agent did since the look before.
type Look struct {
	Printed bool
	// Typed says that a person did, whose echo is no work.
	Typed bool
	// Held says that an approval waits.
	Held bool
}

// Activity turns looks into a status. These agents animate their terminal for as long as they work.
type Activity struct {
	// Prompts is false for an agent that works in silence until it ends.
	Prompts bool
	// Idle says that it is at its prompt.
	Idle bool

	busy, still int
}

// See returns the status after one more look.
func (a *Activity) See(l Look) api.AgentStatus {
	switch {
	case l.Held:
		a.busy, a.still = 0, 0
		return api.AgentWaiting
	case !l.Printed:
		a.busy, a.still = 0, a.still+1
	case l.Typed:
		a.busy, a.still = 0, 0
	default:
		a.busy, a.still = a.busy+1, 0
	}
	if a.Idle = a.Prompts && (a.still >= Looks || a.Idle && a.busy < busyLooks); a.Idle {
		return api.AgentWaiting
	}
	return api.AgentWorking
}
