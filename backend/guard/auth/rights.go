// Package auth knows who a caller is and what each role may do.
package auth

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Caller is who makes a request. The zero Caller may do nothing.
type Caller struct {
	// ID is that of a token, or "owner" on the owner's socket.
	ID       string
	Role     api.Role
	Projects []string
	// Ceiling names the widest profile that an agent may use.
	Ceiling string
	// Holder is nil on the owner's socket.
	Holder *api.Holder
	// Request is nil where the manager acts for the caller by itself.
	Request *Request
	// Trace is the trace id that its runs keep, or "".
	Trace string

	// limiter is its token's, and nil on the owner's socket.
	limiter *rate.Limiter
}

// Request is the one that a caller is making.
type Request struct {
	// Ctx ends with it.
	Ctx context.Context
	// Connection ends when the caller hangs up. It is nil unless Ctx outlasts that.
	Connection context.Context
	// Waiting tells the caller that it waits for a machine's start. Only the goroutine that serves it may call it.
	Waiting func(machine string)
	// Passive says that it is worth no machine's start.
	Passive bool
	// Interactive says that a person waits for it.
	Interactive bool
	// Acted says that it has started a command, so that no later failure is a mere refusal.
	Acted atomic.Bool
}

// HungUp reports whether the caller has left a request that goes on without it.
func (r *Request) HungUp() bool { return r != nil && r.Connection != nil && r.Connection.Err() != nil }

// Owner is whoever can open the manager's socket.
var Owner = Caller{ID: "owner", Role: api.Owner}

// Action is something that a role may or may not do. Its text ends the
// sentence "this role cannot".
type Action string

// The actions.
const (
	Look Action = "look at sandboxes"
	// Work is to make, run in, stop, discard from and remove sandboxes.
	Work  Action = "make or change sandboxes"
	Apply Action = "apply a draft"
	// NameHostPaths is to name a mount or a profile's file.
	NameHostPaths Action = "name a file or folder of the host"
	// NameAddresses is to replace a lookup, which lifts the guard on the address.
	NameAddresses Action = "give a host's name an address"
	RaiseLimits   Action = "raise a sandbox's limits"
	// Decide is to answer approvals, and to make and revoke grants.
	Decide      Action = "answer an approval or change a grant"
	LiftRules   Action = "let commands past their rules with a dry run"
	ReadKeys    Action = "read output that is not masked"
	Share       Action = "share a sandbox"
	UseSecrets  Action = "list, change or attach secrets"
	StartAgents Action = "start a coding agent"
	ReadMetrics Action = "read the metrics"
	Administer  Action = "manage Draftbox"
)

var rights = map[api.Role][]Action{
	api.Owner:  {Look, Work, Apply, NameHostPaths, NameAddresses, RaiseLimits, Decide, LiftRules, ReadKeys, Share, UseSecrets, StartAgents, ReadMetrics, Administer},
	api.Agent:  {Look, Work},
	api.Viewer: {Look, ReadMetrics},
}

// May returns nil if the caller's role allows action.
func (c Caller) May(action Action) error {
	if slices.Contains(rights[c.Role], action) {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "the %s role cannot %s", c.Role, action).Hintf("Ask the owner to do it with the `draftbox` command.")
}

// Target is what decides who sees a sandbox, and its runs and events.
type Target struct{ Project, CreatedBy string }

// Sees reports whether a sandbox exists as far as the caller can tell.
func (c Caller) Sees(t Target) bool {
	switch c.Role {
	case api.Owner:
		return true
	case api.Viewer:
		return len(c.Projects) == 0 || slices.Contains(c.Projects, t.Project)
	case api.Agent:
		return t.CreatedBy == c.ID
	}
	return false
}

// MayUse returns nil if the caller may make a sandbox on project, a path
// without links. A folder beneath an agent's project does not count, since it
// would shed that project's hide rules.
func (c Caller) MayUse(project string) error {
	if c.Role == api.Owner || slices.Contains(c.Projects, project) {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "this token does not cover that project").
		Hintf("It covers %q. The owner can issue another with `draftbox token create --role agent --project DIR`.", c.Projects)
}
