package sandbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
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

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (r *record) addWarning(code, hint, format string, args ...any) {
	r.Warnings = append(r.Warnings, api.Warning{Code: code, Message: fmt.Sprintf(format, args...), Hint: hint})
}
