package api

// Profile is a profile with all that it extends folded in.
type Profile struct {
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Source      Text              `json:"source" doc:"Its file, or built-in."`
	Limits      Limits            `json:"limits" doc:"Zero leaves a limit to the machine's default."`
	Image       string            `json:"image,omitempty" doc:"Absent for the host image."`
	Machine     string            `json:"machine,omitempty" doc:"Where its sandboxes are made, unless the request says."`
	Net         string            `json:"net"`
	Allow       []string          `json:"allow"`
	ReadOnly    bool              `json:"read_only"`
	Serial      bool              `json:"serial,omitempty" doc:"One command at a time."`
	Seccomp     string            `json:"seccomp"`
	Mounts      []Mount           `json:"mounts"`
	Env         []Text            `json:"env" doc:"Only the owner sees the values."`
	Secrets     []string          `json:"secrets,omitempty" doc:"NAME, NAME:file or NAME:env."`
	Entrypoint  []Text            `json:"entrypoint"`
	Hide        []string          `json:"hide"`
	Commands    *Commands         `json:"commands,omitempty"`
	Tools       *ToolRules        `json:"tools,omitempty"`
	Policies    []Text            `json:"policies,omitempty" doc:"Its Rego files."`
	Intents     map[string]string `json:"intents,omitempty"`

	Setup       []string `json:"setup,omitempty" doc:"Commands that run once. Only the owner sees them."`
	SetupInputs []string `json:"setup_inputs,omitempty"`
}

// Commands are a profile's command rules.
type Commands struct {
	Allow   []string `json:"allow"`
	Ask     []string `json:"ask"`
	Deny    []string `json:"deny"`
	Default string   `json:"default"`
	BuiltIn []string `json:"built_in,omitempty" doc:"The built-in rules that ask about a command which would otherwise be allowed."`
}

// CheckProfile names a profile to load.
type CheckProfile struct {
	Profile Text `json:"profile,omitempty" doc:"A name, or the absolute path of a file."`
	Project Text `json:"project,omitempty" doc:"Without a profile: the project whose sandboxes' profile to load."`
}

// ProfileSource is the text of a profile.
type ProfileSource struct {
	YAML    string `json:"yaml"`
	BuiltIn bool   `json:"built_in,omitempty" readOnly:"true" doc:"It cannot be changed."`
}

// ProfileFile is one of the user's own profiles.
type ProfileFile struct {
	Name  string `json:"name"`
	Error *Error `json:"error,omitempty" doc:"Why it does not load."`
}

// Project names a project.
type Project struct {
	Project Text `json:"project" doc:"An absolute path."`
}

// InitProject asks for a project's first draftbox.yaml.
type InitProject struct {
	Project Text   `json:"project" doc:"An absolute path."`
	Image   string `json:"image,omitempty" doc:"A stored image to set in the new file, which is then trusted."`
}

// ProjectFile is a project's draftbox.yaml.
type ProjectFile struct {
	Path    Text    `json:"path"`
	Trusted bool    `json:"trusted"`
	Created bool    `json:"created" doc:"This call wrote the file."`
	Profile Profile `json:"profile"`
}
