// Package profile loads profiles: YAML files of limits, mounts, network and
// rules. It decides what a project's own file may set, and whether one profile
// stays within another. Every error it returns is an [api.Error] with a hint.
package profile

import (
	"maps"
	"slices"
	"time"
)

const (
	// Default names the profile that applies when none is chosen.
	Default = "standard"
	// ProjectFile is the profile that a project may keep in its root.
	ProjectFile = "draftbox.yaml"
	// BuiltIn is the Source of the profiles that ship with Draftbox.
	BuiltIn = "built-in"
)

// The values of [Profile.Net], from narrowest to widest.
const (
	NetNone   = "none"
	NetListed = "listed"
	NetAsk    = "ask"
	NetPublic = "public"
)

// The values of [Profile.Seccomp].
const (
	SeccompMinimal     = "minimal"
	SeccompDefault     = "default"
	SeccompDevelopment = "development"
	SeccompCustom      = "custom"
)

// Profile is a profile with all that it extends folded in.
type Profile struct {
	Name        string
	Description string
	Source      string // The file's path, or BuiltIn.

	// A limit of zero is not set: the machine's default applies.
	CPU    float64
	Memory int64
	Disk   int64
	Pids   int
	// Cap holds what a project's file asked for where the limit above is not
	// set. The machine takes the lower of its default and the cap, so that such
	// a file never raises a limit.
	Cap Limits

	Timeout time.Duration
	// TimeoutIsCap says that Timeout, like Cap, may only lower a default.
	TimeoutIsCap bool
	Lifetime     time.Duration
	// Serial runs one command at a time.
	Serial bool

	// Image is "" or "host" for the host image.
	Image string
	// Machine is in lower case, or "" for the default.
	Machine string

	Net         string
	Allow       []string // HOST, HOST:PORT or a preset, in lower case.
	ReadOnly    bool     // Whether the draft is read-only.
	Seccomp     string
	SeccompJSON []byte // The Docker-format filter in UTF-8, when Seccomp is custom.
	Mounts      []Mount
	Env         []string // "K=V", or "K" to pass the caller's value. Later entries win.
	Secrets     []string // NAME, NAME:file or NAME:env. Later entries win.
	Entrypoint  []string
	Hide        []string  // Gitignore-style patterns, beyond the default rule.
	Commands    *Commands // Never nil in a profile that was loaded.
	Policies    []Policy
	Intents     map[string]string

	Setup Setup
	Tools Tools
}

// Limits are amounts of a machine's resources. Zero is not set.
type Limits struct {
	CPU    float64
	Memory int64
	Disk   int64
	Pids   int
}

// Mount shows a path of the host inside a sandbox.
type Mount struct {
	Host     string // Absolute.
	Guest    string // Absolute and clean, with slashes.
	Writable bool
}

// Clone returns a copy of p that shares no memory with it.
func (p Profile) Clone() Profile {
	p.Allow = slices.Clone(p.Allow)
	p.SeccompJSON = slices.Clone(p.SeccompJSON)
	p.Mounts = slices.Clone(p.Mounts)
	p.Env = slices.Clone(p.Env)
	p.Secrets = slices.Clone(p.Secrets)
	p.Entrypoint = slices.Clone(p.Entrypoint)
	p.Hide = slices.Clone(p.Hide)
	p.Policies = slices.Clone(p.Policies)
	p.Intents = maps.Clone(p.Intents)
	p.Setup = p.Setup.extend(Setup{})
	p.Tools = p.Tools.extend(Tools{})
	if c := p.Commands; c != nil {
		p.Commands = c.clone()
	}
	return p
}
