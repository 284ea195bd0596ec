package api

import "time"

// The kinds of action that a person is asked about, or that is blocked.
const (
	KindConnection = "connection"
	KindCommand    = "command"
	KindApply      = "apply"
	KindProfile    = "profile"
	KindTool       = "tool"
)

// The states of an [Approval].
const (
	// ApprovalWaiting holds something up.
	ApprovalWaiting = "waiting"
	// ApprovalMissed was refused for lack of an answer, and can still be granted.
	ApprovalMissed   = "missed"
	ApprovalApproved = "approved"
	ApprovalDenied   = "denied"
)

// The scopes of an answer, from the narrowest. All but the first make a [Grant].
const (
	ScopeOnce    = "once"
	ScopeSandbox = "sandbox"
	ScopeProject = "project"
	ScopeAlways  = "always"
)

// The decisions of an [Answer].
const (
	Approve = "approve"
	Deny    = "deny"
)

// Approval is a question put to a person.
type Approval struct {
	ID        string  `json:"id"`
	Kind      string  `json:"kind" enum:"connection,command,apply,profile,tool"`
	State     string  `json:"state" enum:"waiting,missed,approved,denied"`
	SandboxID string  `json:"sandbox_id,omitempty"`
	Sandbox   string  `json:"sandbox,omitempty"`
	Project   Text    `json:"project,omitempty"`
	Run       string  `json:"run,omitempty"`
	AskedBy   string  `json:"asked_by" doc:"owner, or the id of a token."`
	AskedAs   *Holder `json:"asked_as,omitempty" doc:"Absent on the owner's socket."`

	Action Text   `json:"action" doc:"The literal action: HOST:PORT, a command line, a profile's name, or SERVER.TOOL with a space and its arguments in JSON. It comes from a sandbox, and is never trusted."`
	Rule   string `json:"rule" doc:"The rule that fired."`
	Why    string `json:"why"`
	Note   Text   `json:"note,omitempty" doc:"What the agent that asks says of it."`
	Review string `json:"review,omitempty" doc:"For an apply: the review whose content it would write."`
	Paths  []Text `json:"paths,omitempty" doc:"For an apply: only these, if there are any."`

	Grants []string `json:"grants" doc:"What an answer for more than once would grant."`
	Scopes []string `json:"scopes" enum:"once,sandbox,project,always" doc:"The answers that it takes, narrowest first."`
	Count  int      `json:"count" doc:"How often it was asked."`

	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at,omitempty" doc:"With no answer by then, the action is refused."`

	Answer     *Answer    `json:"answer,omitempty"`
	AnsweredAt *time.Time `json:"answered_at,omitempty"`
	AnsweredBy string     `json:"answered_by,omitempty" doc:"owner, or the id of a token. Absent where Draftbox itself ended a request to apply."`
	Error      *Error     `json:"error,omitempty" doc:"Why an apply that was approved failed."`
}

// Answer is a person's decision.
type Answer struct {
	Decision string `json:"decision" enum:"approve,deny"`
	Scope    string `json:"scope,omitempty" enum:"once,sandbox,project,always" doc:"The narrowest that it takes, by default."`
	Reason   string `json:"reason,omitempty" maxLength:"1000" doc:"The agent gets to read it."`
}

// Ask puts a question about a sandbox to a person.
type Ask struct {
	Kind   string `json:"kind" enum:"apply,connection"`
	Action Text   `json:"action,omitempty" doc:"For a connection: HOST:PORT."`
	Paths  []Text `json:"paths,omitempty" maxItems:"10000" doc:"For an apply: only these."`
	Note   Text   `json:"note,omitempty" maxLength:"1000" doc:"Why, for the person."`
	Wait   bool   `json:"wait,omitempty" doc:"Reply when it no longer waits."`
}

// The starts of what can be granted.
const (
	// GrantEgress is followed by HOST:PORT. The host may start with "*.", and the port may be "*".
	GrantEgress = "net:egress:"
	// GrantHost is followed by a port of the host, which then answers on the sandbox's localhost.
	GrantHost = "net:host:"
	// GrantCommand is followed by the first words of a command.
	GrantCommand = "cmd:"
	// GrantProfile is followed by a token's id, ":" and a profile's name.
	GrantProfile = "profile:"
	// GrantTool is followed by SERVER.TOOL. It answers the questions about that tool.
	GrantTool = "tool:"
)

// CreateGrant names a sandbox, a project or, with the scope always, neither.
type CreateGrant struct {
	Grant   string `json:"grant" maxLength:"4096" example:"net:egress:example.com:443"`
	Scope   string `json:"scope" enum:"sandbox,project,always"`
	Sandbox string `json:"sandbox,omitempty"`
	Project Text   `json:"project,omitempty"`
}

// Grant is an answer that is remembered.
type Grant struct {
	ID        string    `json:"id"`
	Grant     string    `json:"grant"`
	Scope     string    `json:"scope" enum:"sandbox,project,always"`
	SandboxID string    `json:"sandbox_id,omitempty"`
	Sandbox   string    `json:"sandbox,omitempty"`
	Project   Text      `json:"project,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// Blocked is an action that was refused.
type Blocked struct {
	Kind     string `json:"kind" enum:"connection,command,tool"`
	Action   Text   `json:"action"`
	Why      string `json:"why" doc:"With the person's reason, if one was given."`
	Hint     string `json:"hint,omitempty" doc:"Such as the line that would allow it."`
	Approval string `json:"approval,omitempty"`
	Count    int    `json:"count"`
	DryRun   bool   `json:"dry_run,omitempty" doc:"It would have been held or refused, and was let through."`
}

// The types of the events about approvals. Each has the action or the grant as its Detail.
const (
	EventAsked    = "approval.asked"
	EventApproved = "approval.approved"
	EventDenied   = "approval.denied"
	EventMissed   = "approval.missed"
	EventGranted  = "grant.created"
	EventRevoked  = "grant.revoked"
	EventBlocked  = "action.blocked"
)
