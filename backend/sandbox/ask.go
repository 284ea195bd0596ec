package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// question is an action of a sandbox that needs a person's leave.
type question struct {
	kind, action, rule, why string
	// run is "" if it is not known.
	run string
	// grants would let it through without asking.
	grants []string
	// neverHold puts it in the inbox, and refuses it at once.
	neverHold bool
	// held is called once it waits.
	held func()
}

// askPerson returns nil if the action may go on. The caller notes a refusal,
// and must not hold the box's lock. Ending ctx withdraws the question.
func (s *Service) askPerson(_ context.Context, _ record, q question) *api.Blocked {
	return &api.Blocked{Kind: q.kind, Action: api.Text(q.action), Why: q.why + ", and nobody is watching"}
}
