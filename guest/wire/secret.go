package wire

import "time"

// SetSecrets replaces the real values that a running sandbox has.
const SetSecrets Op[Secrets, Nothing] = "secrets.set"

// SecretsDir is where a sandbox has its secrets' files.
const SecretsDir = "/run/secrets"

// Secrets lists all whose real value a sandbox was given. A guest keeps them in memory alone.
type Secrets struct {
	Sandbox string
	List    []Secret
}

// Secret is a real value, as a file or as a variable of each run.
type Secret struct {
	Name string
	File bool
	// Version tells one setting of a secret from the next, and is 0 once it is revoked or has expired.
	Version int64
	// Value is empty where the guest is to keep what it has of that version.
	Value []byte
	// Left is the time until it expires, or 0.
	Left time.Duration
}
