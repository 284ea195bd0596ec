package api

import "time"

// State is where a sandbox is in its life.
type State string

// The states of a sandbox.
const (
	Creating State = "creating"
	Running  State = "running"
	Stopped  State = "stopped"
	Removing State = "removing"
	// Unknown is a draft on the machine that the database does not know.
	Unknown State = "unknown"
)

// The kinds of base.
const (
	BaseLive   = "live"
	BaseFrozen = "frozen"
)

// AfterRun is what becomes of a sandbox that was made for one command.
type AfterRun string

// What can follow the first run. Each ends the sandbox's other processes.
const (
	// AfterReview keeps the sandbox, stopped, if its draft is worth review.
	AfterReview AfterRun = "review"
	AfterRemove AfterRun = "remove"
	AfterKeep   AfterRun = "keep"
	// AfterApply applies the draft if the run succeeded, and then acts as AfterReview.
	AfterApply AfterRun = "apply"
)

// CreateSandbox asks for a new sandbox. What it sets takes the place of the profile's value.
type CreateSandbox struct {
	Name           string   `json:"name,omitempty" doc:"Letters, digits, '.', '_' and '-', 63 at most. Made up if absent."`
	Project        Text     `json:"project,omitempty" doc:"An absolute path. Without it the draft starts empty."`
	Workdir        Text     `json:"workdir,omitempty" doc:"Where runs start: relative to the draft, or absolute in the sandbox."`
	CallerDir      Text     `json:"caller_dir,omitempty" doc:"The caller's folder on the host. Without a workdir, runs start in the matching folder of the draft."`
	Profile        string   `json:"profile,omitempty" doc:"A profile's name, or for the owner the absolute path of a file."`
	CPU            string   `json:"cpu,omitempty" example:"1.5"`
	Memory         string   `json:"memory,omitempty" example:"256m"`
	Pids           int      `json:"pids,omitempty" minimum:"0"`
	Disk           string   `json:"disk,omitempty" example:"2g"`
	Timeout        string   `json:"timeout,omitempty" example:"10m" doc:"The timeout of each run that names none."`
	TTL            string   `json:"ttl,omitempty" example:"24h" doc:"Remove the sandbox after this long, with any unapplied changes."`
	Env            []Text   `json:"env,omitempty" maxItems:"4096" doc:"NAME=value, or NAME to pass on the value from host_env."`
	Mounts         []Text   `json:"mounts,omitempty" maxItems:"64" doc:"HOST:GUEST[:ro|rw], with an absolute HOST. For the owner only."`
	Net            string   `json:"net,omitempty" doc:"none, listed, ask or public."`
	Allow          []string `json:"allow,omitempty" maxItems:"1000" doc:"HOST[:PORT], or the preset packages. They add to the profile's."`
	AddHosts       []string `json:"add_hosts,omitempty" maxItems:"100" doc:"HOST:ADDRESS, in place of a lookup. For the owner only."`
	DryRun         bool     `json:"dry_run,omitempty" doc:"Let commands through that the rules would hold or refuse, and list them. For the owner only."`
	Serial         bool     `json:"serial,omitempty" doc:"Run one command at a time, and queue the rest."`
	Base           string   `json:"base,omitempty" doc:"frozen or live. The default is frozen, unless after_run may remove the sandbox."`
	From           string   `json:"from,omitempty" maxLength:"255" doc:"Start from this commit, without uncommitted work."`
	Include        []Text   `json:"include,omitempty" maxItems:"100" doc:"Git-ignored paths that a frozen base carries whatever their size."`
	Template       string   `json:"template,omitempty" example:"work@ready" doc:"Start with the project, the base, the draft and the home of this snapshot."`
	Image          string   `json:"image,omitempty" doc:"host, which is the default, or the name of an image."`
	Secrets        []string `json:"secrets,omitempty" maxItems:"64" doc:"NAME for a placeholder, or NAME:file or NAME:env for the real value. They add to the profile's. For the owner only."`
	Tools          []string `json:"tools,omitempty" maxItems:"256" doc:"SERVER or SERVER.TOOL, with * for any characters, and with ask: or deny: before it unless it is to be allowed. They add to the profile's."`
	Machine        string   `json:"machine,omitempty" doc:"Without it: that of the template, that of the profile, default_machine, or the manager's default."`
	DefaultMachine string   `json:"default_machine,omitempty" doc:"The caller's own default, such as its DRAFTBOX_MACHINE."`
	Driver         string   `json:"driver,omitempty" doc:"Only bwrap."`
	HostEnv        []Text   `json:"host_env,omitempty" doc:"The owner's environment, for finding toolchains and for the variables that are passed on. The rest is not kept. An agent's is ignored."`

	Setup     []string `json:"setup,omitempty" maxItems:"64" doc:"Shell commands that run once, without the project and after the profile's. What they put in the home and an image's root is cached for all projects. For the owner only."`
	SetupMode string   `json:"setup_mode,omitempty" enum:"skip,again" doc:"skip leaves the profile's setup out. again, for the owner only, runs setup even if it is cached."`

	AfterRun AfterRun `json:"after_run,omitempty" enum:"review,remove,keep,apply" doc:"Makes it a sandbox for one command."`
}

// Sandbox is namespaces, limits, a draft and a home on one machine.
type Sandbox struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	State    State     `json:"state" enum:"creating,running,stopped,removing,unknown"`
	Version  int64     `json:"version" doc:"Grows with each change. It is the ETag, for If-Match."`
	Project  Text      `json:"project"`
	Workdir  Text      `json:"workdir"`
	Profile  string    `json:"profile"`
	Machine  string    `json:"machine"`
	Member   string    `json:"member,omitempty" doc:"Where its machine is a pool: the member that holds it."`
	Base     string    `json:"base"`
	Image    string    `json:"image"`
	ForkOf   string    `json:"fork_of,omitempty" doc:"The sandbox and the snapshot that it started from, as NAME@SNAP."`
	Default  bool      `json:"default,omitempty" doc:"Its maker's MCP calls use it for its project, unless they name another."`
	Net      string    `json:"net" doc:"The mode in force."`
	Allow    []string  `json:"allow,omitempty" doc:"The rules that it was made with. A preset shows as its hosts."`
	AddHosts []string  `json:"add_hosts,omitempty" doc:"HOST:ADDRESS."`
	ReadOnly bool      `json:"read_only"`
	Seccomp  string    `json:"seccomp"`
	Limits   Limits    `json:"limits"`
	Mounts   []Mount   `json:"mounts"`
	EnvNames []string  `json:"env_names" doc:"The variables that it sets, without their values."`
	Hidden   []Text    `json:"hidden" doc:"The first 100 paths that were hidden at the start."`
	Hides    int       `json:"hidden_count"`
	Warnings []Warning `json:"warnings"`

	Secrets []GivenSecret `json:"secrets,omitempty"`
	Tools   *ToolRules    `json:"tools,omitempty"`
	Agent   *CodingAgent  `json:"agent,omitempty" doc:"The coding agent that it was made for."`

	Setup string `json:"setup,omitempty" enum:"ran,cached" doc:"Whether it waited for setup, or found the result cached."`

	Serial     bool     `json:"serial,omitempty" doc:"It runs one command at a time."`
	Queued     int      `json:"queued,omitempty" doc:"How many commands wait for their turn. Only a GET tells."`
	SharedWith []string `json:"shared_with,omitempty" doc:"The ids of the agents' tokens that the owner has let in."`

	CreatedBy string     `json:"created_by" doc:"owner, or the id of a token."`
	CreatedAs *Holder    `json:"created_as,omitempty" doc:"Absent on the owner's socket."`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// Limits are those in force. Zero means that there is none.
type Limits struct {
	CPU             float64 `json:"cpu"`
	MemoryBytes     int64   `json:"memory_bytes"`
	Pids            int     `json:"pids"`
	DiskBytes       int64   `json:"disk_bytes"`
	TimeoutSeconds  float64 `json:"timeout_seconds"`
	LifetimeSeconds float64 `json:"lifetime_seconds"`
}

// Mount shows a file or folder of the host in a sandbox.
type Mount struct {
	Host  Text   `json:"host"`
	Guest Text   `json:"guest"`
	Mode  string `json:"mode" enum:"ro,rw"`
}

// Warning tells a person something that did not stop the work.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Repeated lets a script's output stay quiet about the machine.
	Repeated bool `json:"repeated,omitempty" doc:"An earlier sandbox had this warning too."`
}
