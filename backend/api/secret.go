package api

import "time"

// The forms in which a sandbox gets a secret.
const (
	// SecretPlaceholder keeps the value outside. The manager swaps it in for the secret's hosts.
	SecretPlaceholder = "placeholder"
	SecretFile        = "file"
	SecretEnv         = "env"
)

// Where the value of a secret comes from.
const (
	SecretStored   = "stored"
	SecretCommand  = "command"
	SecretSignedIn = "sign-in"
)

// The events about secrets. Their detail starts with the secret's name.
const (
	EventSecretSet     = "secret.set"
	EventSecretRemoved = "secret.removed"
	EventSecretExpired = "secret.expired"
)

// SetSecret stores a secret, or replaces it. It has a value or a command.
type SetSecret struct {
	Value   Text     `json:"value,omitempty"`
	Command []Text   `json:"command,omitempty" maxItems:"64" doc:"A program on the host that prints the value, run when that is needed."`
	Hosts   []string `json:"hosts,omitempty" maxItems:"64" doc:"HOST[:PORT], to which the value may be sent in request headers."`
	TTL     string   `json:"ttl,omitempty" example:"12h"`
}

// Secret never holds its value.
type Secret struct {
	Name      string     `json:"name" doc:"Also the name of its variable."`
	Source    string     `json:"source" enum:"stored,command,sign-in"`
	Command   []Text     `json:"command,omitempty"`
	Hosts     []string   `json:"hosts"`
	Sandboxes []string   `json:"sandboxes" doc:"The names of those that were given it."`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	UsedAt    *time.Time `json:"used_at,omitempty"`
	Problem   *Warning   `json:"problem,omitempty" doc:"Why it cannot be used now."`
}

// GivenSecret is a secret as one sandbox has it.
type GivenSecret struct {
	Name string `json:"name"`
	Form string `json:"form" enum:"placeholder,file,env"`
}
