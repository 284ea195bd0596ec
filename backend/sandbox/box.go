package sandbox

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// record is a sandbox's row. One that a box holds never changes.
type record struct {
	ID, Name, Project string
	State             api.State
	Version           int64
	CreatedBy         string
	CreatedAt         time.Time
	ExpiresAt         time.Time
	AfterRun          api.AfterRun
	FirstRun          string
	Staging           string
	// rewinds counts the changes of Pending since the manager started.
	rewinds int
	// guessed marks a plan that was made while its machine was off.
	guessed bool
	// setup is nil unless the sandbox still lacks the result of one.
	setup *setupPlan
	// seat is nil unless its machine is a member of a pool.
	seat *machine.Seat
	config
}

// config is all that was decided when the sandbox was made. Its JSON is part
// of the database's format.
type config struct {
	// Machine is "" for the local one. In a pool it names the member, and Need is what the sandbox takes of that.
	Machine string       `json:"machine,omitempty"`
	Need    machine.Need `json:"need,omitzero"`
	Profile string       `json:"profile"`
	Workdir api.Text     `json:"workdir,omitempty"`
	// FixedWorkdir is set where Workdir was named, and holds wherever the caller is.
	FixedWorkdir bool          `json:"fixed_workdir,omitempty"`
	GitDir       api.Text      `json:"git_dir,omitempty"`
	CommonDir    api.Text      `json:"common_dir,omitempty"`
	MarkedIndex  *indexMark    `json:"marked_index,omitempty"`
	ReadOnly     bool          `json:"read_only,omitempty"`
	Limits       api.Limits    `json:"limits"`
	Seccomp      string        `json:"seccomp"`
	SeccompJSON  []byte        `json:"seccomp_json,omitempty"`
	Mounts       []api.Mount   `json:"mounts,omitempty"`
	Env          []api.Text    `json:"env,omitempty"`
	HostEnv      []api.Text    `json:"host_env,omitempty"`
	Entrypoint   []api.Text    `json:"entrypoint,omitempty"`
	Hide         []string      `json:"hide,omitempty"`
	Hidden       []api.Text    `json:"hidden,omitempty"`
	HiddenCount  int           `json:"hidden_count,omitempty"`
	Warnings     []api.Warning `json:"warnings,omitempty"`
	CreatedAs    *api.Holder   `json:"created_as,omitempty"`
	// Image is nil for the host image.
	Image *rootImage `json:"image,omitempty"`
	// Frozen is nil for a live base.
	Frozen *frozenBase `json:"frozen,omitempty"`
	// Include lists what a frozen base carries whatever its size.
	Include []api.Text `json:"include,omitempty"`
	// HiddenTracked lists the paths that git tracks and a frozen base lacks.
	HiddenTracked []api.Text `json:"hidden_tracked,omitempty"`
	// Pending names the snapshot to which the sandbox must be restored before any use.
	Pending string `json:"pending,omitempty"`
	ForkOf  string `json:"fork_of,omitempty"`
	// Branches holds, by name, the project's branches to which commits were brought.
	Branches map[string]branchMark `json:"branches,omitempty"`
	// Policies holds their source, so that a later edit changes no sandbox.
	Policies []profile.Policy `json:"policies,omitempty"`
	// Commands is nil where there are no command rules. With DryRun they only list what they would stop.
	Commands *profile.Commands `json:"commands,omitempty"`
	DryRun   bool              `json:"dry_run,omitempty"`
	// Serial runs one command at a time.
	Serial bool `json:"serial,omitempty"`
	// SharedWith holds the ids of agents' tokens.
	SharedWith []string `json:"shared_with,omitempty"`
	// Trial marks the doctor's sandbox, which no list shows.
	Trial bool `json:"trial,omitempty"`
	// Default marks the sandbox that belongs to its maker and its project.
	Default bool `json:"default,omitempty"`
	// Intents holds the profile's.
	Intents map[string]string `json:"intents,omitempty"`
	// Agent is nil unless the sandbox was made for a coding agent.
	Agent *codingAgent `json:"agent,omitempty"`
	// Tools says which tools of MCP servers it reaches.
	Tools profile.Tools `json:"tools,omitzero"`
	// Lease is nil unless it was made through E2B. User then names the login, which a fork keeps.
	Lease *lease `json:"lease,omitempty"`
	User  string `json:"user,omitempty"`

	netConfig
	setupConfig
	secretConfig
}

// box is a sandbox in memory.
type box struct {
	// mu is held for each change of state, start of a run, apply and discard.
	mu boxLock
	// current is replaced under mu, and read without it.
	current atomic.Pointer[record]
	// starts counts the starts, so that news of an earlier one's end is ignored.
	starts  atomic.Int64
	listing baseListing
	// next goes with the first start.
	next []wire.Next

	network boxNetwork
	secrets boxSecrets
	tools   boxTools

	// judging counts the commands that wait for a verdict.
	judging atomic.Int64

	queue runQueue

	agent boxAgent

	owners presence
	// mirror is replaced under mu, and is nil unless one is open.
	mirror atomic.Pointer[mirroring]

	snapshots snapshotting
	weight    weight

	openings openings

	sending sending

	// rewriting is held from an edit's read to its write, and is taken before mu.
	rewriting sync.Mutex

	meter meter
	tally atomic.Pointer[tally]
	// touches counts the runs that ended and the files that were written.
	touches atomic.Int64
	// toMeasure and toCount are set while an overview's job waits or runs.
	toMeasure, toCount atomic.Bool
}

func newBox(r record) *box {
	b := new(box)
	b.current.Store(&r)
	b.owners.seen()
	return b
}

func (b *box) row() record { return *b.current.Load() }

// remote reports whether the sandbox's machine lacks the host's files, so that all it needs must be sent.
func (r record) remote() bool { return r.Machine != "" }

func (r record) target() auth.Target { return auth.Target{Project: r.Project, CreatedBy: r.CreatedBy} }

func (r record) listedFor(caller auth.Caller) bool { return !r.Trial && r.seenBy(caller) }

func (r record) event(kind string) api.Event {
	return api.Event{Type: kind, SandboxID: r.ID, Sandbox: r.Name}
}

func (r record) eventAbout(kind, detail string) api.Event {
	event := r.event(kind)
	event.Detail = detail
	return event
}

func (r record) api() api.Sandbox {
	sandbox := api.Sandbox{
		ID: r.ID, Name: r.Name, State: r.State, Version: r.Version, Project: api.Text(r.Project), Workdir: r.Workdir,
		Profile: r.Profile, Machine: machine.HeadName(r.machineName()), Base: r.baseKind(), Image: r.imageName(), Net: r.netMode(),
		Allow: r.hostRules(), AddHosts: r.AddHosts,
		ReadOnly: r.ReadOnly, Seccomp: r.Seccomp, Limits: r.Limits, Mounts: orEmpty(r.Mounts), EnvNames: []string{},
		Hidden: orEmpty(r.Hidden), Hides: r.HiddenCount, Warnings: orEmpty(r.Warnings),
		Serial: r.Serial, SharedWith: r.SharedWith, Secrets: r.givenSecrets(), Tools: r.Tools.API(),
		CreatedBy: r.CreatedBy, CreatedAs: r.CreatedAs, CreatedAt: r.CreatedAt, ForkOf: r.ForkOf, Default: r.Default, Setup: r.setupState(),
	}
	sandbox.Agent = r.Agent.shown()
	if sandbox.Machine != r.machineName() {
		sandbox.Member = r.Machine
	}
	for _, entry := range r.Env {
		if name, _, _ := strings.Cut(string(entry), "="); !slices.Contains(sandbox.EnvNames, name) {
			sandbox.EnvNames = append(sandbox.EnvNames, name)
		}
	}
	if !r.ExpiresAt.IsZero() {
		sandbox.ExpiresAt = &r.ExpiresAt
	}
	return sandbox
}

func (b *box) api() api.Sandbox {
	sandbox := b.row().api()
	sandbox.Queued, sandbox.Agent = b.queue.length(), b.agentNow(sandbox.Agent)
	return sandbox
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func recordOf(row db.Sandbox) (record, error) {
	r := record{
		ID: row.ID, Name: row.Name, Project: row.Project, State: api.State(row.State), Version: row.Version,
		CreatedBy: row.CreatedBy, CreatedAt: time.Unix(0, row.CreatedAt).UTC(),
		AfterRun: api.AfterRun(row.AfterRun), FirstRun: row.FirstRun, Staging: row.Staging,
	}
	if row.ExpiresAt != 0 {
		r.ExpiresAt = time.Unix(0, row.ExpiresAt).UTC()
	}
	err := json.Unmarshal(row.Config, &r.config)
	if err == nil {
		err = r.loadLease()
	}
	return r, err
}

func (r record) insert(tx store.Tx) error {
	encoded, err := json.Marshal(r.config)
	if err != nil {
		return err
	}
	row := db.InsertSandboxParams{
		ID: r.ID, Name: r.Name, Project: r.Project, State: string(r.State), Version: r.Version, CreatedBy: r.CreatedBy,
		CreatedAt: r.CreatedAt.UnixNano(), AfterRun: string(r.AfterRun), Config: encoded,
	}
	if !r.ExpiresAt.IsZero() {
		row.ExpiresAt = r.ExpiresAt.UnixNano()
	}
	return tx.InsertSandbox(tx.Ctx, row)
}

// update is one change to a sandbox's row.
type update struct {
	edit func(*record)
	// event has no Type where there is nothing to tell.
	event api.Event
	// also is written in the same transaction.
	also    func(store.Tx) error
	durable bool
}

// save needs the box's lock.
func (s *Service) save(b *box, u update) error {
	r := b.row()
	r.Version++
	if u.edit != nil {
		u.edit(&r)
	}
	if r.Pending != b.row().Pending {
		r.rewinds++
	}
	encoded, err := json.Marshal(r.config)
	if err != nil {
		return err
	}
	write := s.Store.Write
	if u.durable {
		write = s.Store.WriteDurably
	}
	err = write(func(tx store.Tx) error {
		err := tx.UpdateSandbox(tx.Ctx, db.UpdateSandboxParams{
			ID: r.ID, State: string(r.State), Version: r.Version, AfterRun: string(r.AfterRun), FirstRun: r.FirstRun, Staging: r.Staging, Config: encoded,
		})
		if err == nil && u.also != nil {
			err = u.also(tx)
		}
		if err == nil && u.event.Type != "" {
			err = s.events.Add(tx, r.target(), b.signed(u.event))
		}
		return err
	})
	if err == nil {
		b.current.Store(&r)
	}
	return err
}

// Ref names a sandbox by its name or id.
type Ref struct {
	Name string
	// Version, unless it is 0, must be the sandbox's.
	Version int64
}

func errNoSandbox(name string) error {
	return api.Errorf(api.CodeNotFound, "there is no sandbox %.80q", name).Hintf("See `draftbox ls`.")
}

// find is the one check of rights on a sandbox.
func (s *Service) find(caller auth.Caller, action auth.Action, name string) (*box, error) {
	if err := caller.May(action); err != nil {
		return nil, err
	}
	s.mu.Lock()
	b := s.byName[name]
	if b == nil {
		b = s.byID[name]
	}
	s.mu.Unlock()
	if b == nil || !b.row().seenBy(caller) {
		return nil, errNoSandbox(name)
	}
	return b, nil
}

// lock is find with the box's lock, which the caller releases. It first starts the
// machine, finishes a restore that was cut short, and brings in a mirror's edits.
func (s *Service) lock(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	if err := s.wakeFor(caller, action, ref.Name); err != nil {
		return nil, err
	}
	return s.lockAsleep(caller, action, ref)
}

// lockAsleep is lock for what is worth no machine's start.
func (s *Service) lockAsleep(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	b, err := s.lockAsIs(caller, action, ref)
	if err != nil {
		return nil, err
	}
	return s.settleLocked(b, caller)
}

// settleLocked releases the box's lock if it fails.
func (s *Service) settleLocked(b *box, caller auth.Caller) (*box, error) {
	// What was left unfinished is not the caller's doing.
	b.mu.heldFor("", nil)
	if err := s.settle(b); err != nil {
		b.mu.Unlock()
		return nil, err
	}
	s.takeEdits(b)
	b.mu.heldFor(caller.ID, caller.Holder)
	return b, nil
}

func (s *Service) lockAsIs(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	b, err := s.find(caller, action, ref.Name)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	if err := s.checkLocked(b, caller, ref); err != nil {
		return nil, err
	}
	return b, nil
}

// checkLocked releases the box's lock unless that is still the sandbox which ref means.
func (s *Service) checkLocked(b *box, caller auth.Caller, ref Ref) (err error) {
	switch r := b.row(); {
	case s.boxByID(r.ID) != b:
		err = errNoSandbox(ref.Name)
	case ref.Version != 0 && ref.Version != r.Version:
		err = api.Errorf(api.CodeVersionMismatch, "sandbox %s is at version %d, which is not the one asked for", r.Name, r.Version).
			Hintf("Fetch it again, and send its ETag as If-Match.")
	default:
		b.mu.heldFor(caller.ID, caller.Holder)
		b.mu.span.Store(spanOf(caller))
		return nil
	}
	b.mu.Unlock()
	return err
}

// usable is the one judge of whether a sandbox's state allows an action.
func (r record) usable(action string) error {
	switch r.State {
	case api.Running, api.Stopped:
		if r.Pending != "" {
			return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: a restore or a sync of it has not finished", action, r.Name).Hintf(unsettledHint)
		}
		return nil
	case api.Unknown:
		if r.remote() {
			return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: the database does not know its draft", action, r.Name).
				Hintf("Its files are in guest/sandboxes/%s of Draftbox's folder on machine %s. Copy what you need, then `draftbox rm -f %s`.", r.ID, r.Machine, r.Name)
		}
		return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: the database does not know its draft", action, r.Name).
			Hintf("Its files are in guest/sandboxes/%s of Draftbox's state folder. Copy what you need, then `draftbox rm -f %s`.", r.ID, r.Name)
	}
	return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: it is %s", action, r.Name, r.State).Hintf("See `draftbox ls`.")
}

// Get returns one sandbox.
func (s *Service) Get(caller auth.Caller, name string) (api.Sandbox, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return api.Sandbox{}, err
	}
	return b.api(), nil
}

// List returns the sandboxes that caller sees, oldest first.
func (s *Service) List(caller auth.Caller) ([]api.Sandbox, error) {
	boxes := s.boxesListedFor(caller)
	list := make([]api.Sandbox, len(boxes))
	for i, b := range boxes {
		list[i] = b.api()
	}
	return list, caller.May(auth.Look)
}

func (s *Service) boxesListedFor(caller auth.Caller) []*box {
	boxes := s.boxesWhere(func(r *record) bool { return r.listedFor(caller) })
	slices.SortFunc(boxes, func(a, b *box) int { return a.current.Load().CreatedAt.Compare(b.current.Load().CreatedAt) })
	return boxes
}
