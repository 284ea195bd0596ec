// Package approval holds the questions that wait for a person, the inbox of
// those that were missed, and the grants that answers make. It checks no
// rights: its caller does.
package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
)

// DefaultPatience is how long a question waits for its answer.
const DefaultPatience = 5 * time.Minute

// Parts are what a [Desk] works with. It calls each with its lock held.
type Parts struct {
	Store *store.Store
	// Tell records an event as part of a change.
	Tell func(store.Tx, auth.Target, api.Event) error
	// Exists reports whether the sandbox with that id is still there.
	Exists func(sandbox string) bool
	// Covers reports whether one grant allows all that another does.
	Covers func(wide, narrow string) bool
	// Warn hears of failures that no caller can be told of. The error may be nil.
	Warn     func(doing string, err error)
	Patience time.Duration
}

// Desk is where questions meet answers. It is safe for concurrent use.
type Desk struct {
	Parts
	// grants is replaced under mu, and read without it.
	grants atomic.Pointer[[]Grant]

	mu sync.Mutex
	// items is in the order of their making.
	items []*item
	// watchers counts by a sandbox's id, and under "" those who watch all.
	watchers map[string]int
	passes   []pass
	rate     rate
	closed   bool
}

// Question is an action that needs a person's leave. Its JSON is part of the database's format.
type Question struct {
	api.Approval
	// CreatedBy made the sandbox, or asks to make one.
	CreatedBy string `json:"created_by"`
	// LiftedBy, unless it is nil, reports whether a new grant allows the action though it does not cover Grants.
	LiftedBy func(grant string) bool `json:"-"`
}

// Target decides who sees the question.
func (q Question) Target() auth.Target {
	return auth.Target{Project: string(q.Project), CreatedBy: q.CreatedBy}
}

// topic is the same for questions that one answer settles, if they have one source.
type topic [sha256.Size]byte

func (q Question) topic() topic {
	return sha256.Sum256(fmt.Appendf(nil, "%q", []any{q.Kind, q.Action, q.Grants, q.Review, q.Paths, q.Project, q.CreatedBy}))
}

// source is the sandbox that asks, or else the token.
func (q Question) source() string { return cmp.Or(q.SandboxID, q.CreatedBy) }

// item is a question with what only this manager knows of it.
type item struct {
	entry
	about topic
	// hold is nil unless it waits.
	hold *hold
	// runs have asked it since it last began to wait.
	runs []string
	// busy is set while an approved apply is carried out.
	busy bool
}

func (it *item) open() bool { return it.State == api.ApprovalWaiting || it.State == api.ApprovalMissed }

// hold is one spell of waiting.
type hold struct {
	// refusal is set, or left nil, before done is closed.
	done    chan struct{}
	refusal *Refusal
	askers  int
	// standing keeps it waiting with no asker.
	standing bool
	timer    *time.Timer
}

// Open loads the inbox and the grants. What waited for the last manager is missed, unless it is an apply.
func Open(ctx context.Context, parts Parts) (*Desk, error) {
	d := &Desk{Parts: parts, watchers: map[string]int{}}
	if err := d.loadGrants(ctx); err != nil {
		return nil, err
	}
	rows, err := d.Store.ListApprovals(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		it := new(item)
		if err := json.Unmarshal(row, &it.entry); err != nil {
			return nil, fmt.Errorf("read an approval from the database: %w", err)
		}
		if err := checkFormat(it.Format); err != nil {
			return nil, err
		}
		it.about = it.topic()
		d.items = append(d.items, it)
		switch {
		case it.State != api.ApprovalWaiting:
		case it.Kind != api.KindApply:
			d.miss(it, "the manager stopped")
		case d.Exists(it.SandboxID):
			it.hold = &hold{done: make(chan struct{}), standing: true}
		default:
			d.withdraw(it, sandboxGone)
		}
	}
	d.prune()
	return d, nil
}

// Close refuses what waits, except applies, and all that is asked later.
func (d *Desk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for _, it := range d.items {
		if it.hold != nil && it.Kind != api.KindApply {
			d.miss(it, "the manager stopped")
		}
	}
}

// Watch counts a person as watching one sandbox, or with "" everything, until
// leave is called. What waits by then keeps its deadline.
func (d *Desk) Watch(sandbox string) (leave func()) {
	count := func(n int) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.watchers[sandbox] += n; d.watchers[sandbox] == 0 {
			delete(d.watchers, sandbox)
		}
	}
	count(1)
	return sync.OnceFunc(func() { count(-1) })
}

// RuleRequest is the rule of a question that was asked ahead of need.
const RuleRequest = "request"

// view needs the lock.
func (d *Desk) view(it *item) Question {
	q := it.Question
	q.Scopes = []string{api.ScopeOnce}
	if len(q.Grants) == 0 {
		q.Grants = []string{}
		return q
	}
	if q.Rule == RuleRequest && strings.HasPrefix(q.Grants[0], api.GrantHost) {
		// Only a grant opens the port inside.
		q.Scopes = nil
	}
	if q.SandboxID != "" && d.Exists(q.SandboxID) {
		q.Scopes = append(q.Scopes, api.ScopeSandbox)
	}
	if q.Project != "" {
		q.Scopes = append(q.Scopes, api.ScopeProject)
	}
	q.Scopes = append(q.Scopes, api.ScopeAlways)
	return q
}

// List returns the questions in a state, or with "" all of them, oldest first.
func (d *Desk) List(state string) (list []Question) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.prune()
	for _, it := range d.items {
		if state == "" || it.State == state {
			list = append(list, d.view(it))
		}
	}
	return list
}

// Waits reports whether any question does.
func (d *Desk) Waits() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.items, func(it *item) bool { return it.hold != nil })
}

// ErrNotFound is the error for an id that names nothing, or nothing that the caller may see.
func ErrNotFound(id string) error {
	return api.Errorf(api.CodeNotFound, "there is no approval %.80q", id).Hintf("See `draftbox approvals --all`.")
}

func (d *Desk) find(match func(*item) bool) *item {
	for _, it := range slices.Backward(d.items) {
		if match(it) {
			return it
		}
	}
	return nil
}

// Get returns one question, and with wait only when it no longer waits.
func (d *Desk) Get(ctx context.Context, id string, wait bool) (Question, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	it := d.find(func(it *item) bool { return it.ID == id })
	if it == nil {
		return Question{}, ErrNotFound(id)
	}
	for wait && it.hold != nil && ctx.Err() == nil {
		done := it.hold.done
		d.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		d.mu.Lock()
	}
	return d.view(it), ctx.Err()
}
