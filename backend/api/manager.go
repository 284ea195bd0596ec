package api

import "time"

// Health is the answer of /healthz.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Info describes the manager.
type Info struct {
	Version  string `json:"version"`
	Endpoint string `json:"endpoint" doc:"The base URL."`
	PID      int    `json:"pid"`
	Role     Role   `json:"role" enum:"owner,agent,viewer" doc:"The caller's."`
	TokenID  string `json:"token_id,omitempty" doc:"The caller's token, if it sent one."`

	StepsAside bool `json:"steps_aside,omitempty" doc:"It has POST /v1/step-aside."`
}

// Role is what a caller may do.
type Role string

// The roles.
const (
	// Owner may do anything.
	Owner Role = "owner"
	// Agent makes sandboxes on its projects and works in them. It cannot apply.
	Agent Role = "agent"
	// Viewer only looks.
	Viewer Role = "viewer"
)

// Holder is the role and the name of a token, which outlast it in what it made.
type Holder struct {
	Role Role   `json:"role" enum:"owner,agent,viewer"`
	Name string `json:"name,omitempty"`
}

// InteractiveHeader with any value says that a person waits for the answer. An owner's request then goes before the owner's scripts.
const InteractiveHeader = "Draftbox-Interactive"

// LeftRunningHeader holds, in the answer to a shutdown, a [Warning] for each machine that did not stop, as JSON.
const LeftRunningHeader = "Draftbox-Left-Running"

// CreateToken asks for a bearer token.
type CreateToken struct {
	Role     Role   `json:"role" enum:"owner,agent,viewer"`
	Name     string `json:"name,omitempty" maxLength:"100"`
	Projects []Text `json:"projects,omitempty" maxItems:"100" doc:"Absolute paths. An agent reaches only these. A viewer with none sees all."`
	Ceiling  string `json:"ceiling,omitempty" doc:"The widest profile that an agent may use; standard by default."`
	TTL      string `json:"ttl,omitempty" example:"30d" doc:"It never expires without this."`

	RatePerMinute int `json:"rate_per_minute,omitempty" minimum:"0" maximum:"100000000" doc:"How many requests it may make in a minute; 60,000 by default."`
}

// DefaultRate is how many requests a token may make in a minute.
const DefaultRate = 60_000

// Token is an issued bearer token.
type Token struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Role      Role       `json:"role" enum:"owner,agent,viewer"`
	Projects  []Text     `json:"projects"`
	Ceiling   string     `json:"ceiling,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	Stdio     bool       `json:"stdio,omitempty" doc:"An agent that 'draftbox mcp' acts as. It has no secret, and does not keep the manager running."`
	Secret    string     `json:"token,omitempty" doc:"Shown once, when the token is made."`

	RatePerMinute int `json:"rate_per_minute,omitempty" doc:"Absent where the default holds."`
}

// The statuses of a [Check].
const (
	CheckOK   = "ok"
	CheckWarn = "warn"
	CheckFail = "fail"
)

// Check is one finding of the doctor.
type Check struct {
	Name    string `json:"name"`
	Status  string `json:"status" enum:"ok,warn,fail"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Doctor asks for the checks.
type Doctor struct {
	HostEnv []Text `json:"host_env,omitempty" doc:"As for a new sandbox."`
	Project Text   `json:"project,omitempty" doc:"The project that the caller is in. No program in it is run."`
	Machine string `json:"machine,omitempty" doc:"Without it, the default machine."`
}

// The types of an [Event].
const (
	EventSandboxCreated = "sandbox.created"
	EventSandboxStarted = "sandbox.started"
	EventSandboxStopped = "sandbox.stopped"
	EventSandboxUpdated = "sandbox.updated"
	EventSandboxRemoved = "sandbox.removed"
	EventRunStarted     = "run.started"
	EventRunEnded       = "run.ended"
	EventApplied        = "draft.applied"
	EventDiscarded      = "draft.discarded"
	EventUndone         = "draft.undone"
	EventSynced         = "draft.synced"
	EventBranched       = "draft.branched"
	EventPromoted       = "draft.promoted"
	// EventRolledBack tells, in its Detail, what the rollback of an apply had to leave.
	EventRolledBack = "draft.rolled_back"
	// A snapshot's events have its name as their Detail.
	EventSnapshotCreated  = "snapshot.created"
	EventSnapshotRestored = "snapshot.restored"
	EventSnapshotRemoved  = "snapshot.removed"
	// EventGap says that events before its Seq are no longer kept.
	EventGap = "gap"
)

// Event is something that happened.
type Event struct {
	Seq       int64     `json:"seq" doc:"Pass the last one seen as 'after' to resume."`
	Time      time.Time `json:"time"`
	Type      string    `json:"type"`
	SandboxID string    `json:"sandbox_id,omitempty"`
	Sandbox   string    `json:"sandbox,omitempty"`
	Run       string    `json:"run,omitempty"`
	Count     int       `json:"count,omitempty" doc:"How many changes were applied or discarded."`
	Paths     []Text    `json:"paths,omitempty" doc:"The first 20 of them."`
	Approval  string    `json:"approval,omitempty"`
	By        string    `json:"by,omitempty" doc:"Who did it, where that is recorded: owner, or the id of a token."`
	As        *Holder   `json:"as,omitempty" doc:"That token's role and name, where they are known."`
	Detail    string    `json:"detail,omitempty" doc:"What changed, in words."`
}
