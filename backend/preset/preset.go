// Package preset describes coding agents as data: where the program is, what
// of the user's it may have, and what lets it run with no question of its own.
package preset

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/secret/signin"
)

// format is the version of a preset's file.
const format = 1

// Preset is one coding agent. Its paths are relative to a home, with slashes.
type Preset struct {
	Name    string  `yaml:"-"`
	Version int     `yaml:"version"`
	Title   string  `yaml:"title"`
	Program Program `yaml:"program"`

	// Args come first on every start.
	Args   []string `yaml:"args"`
	Resume Resume   `yaml:"resume"`
	// Unattended lists the arguments with which it never shows a prompt.
	Unattended []string `yaml:"unattended"`
	// Quiet is how long its terminal must be still for it to count as waiting.
	Quiet time.Duration     `yaml:"quiet"`
	Env   map[string]string `yaml:"env"`
	Allow []string          `yaml:"allow"`
	// Unasked lists the hosts that it calls by itself and does without. Nobody is asked about them.
	Unasked []string `yaml:"unasked"`

	// Keys has the preferred one first. A sandbox gets one, or with EveryKey all that are stored.
	Keys     []Key            `yaml:"keys"`
	EveryKey bool             `yaml:"every_key"`
	SignIn   *signin.Provider `yaml:"sign_in"`

	Bring []Brought `yaml:"bring"`
	// Logins are never brought, under any name.
	Logins []string `yaml:"logins"`
	// Moved gives, by folder, the variable with which the user may have put it elsewhere.
	Moved map[string]string `yaml:"moved"`
	Files []File            `yaml:"files"`
}

// Program says how the agent is found or installed.
type Program struct {
	Name string `yaml:"name"`
	// Npm is its package, and Folders are where its own installer keeps programs and nothing else.
	Npm     string   `yaml:"npm"`
	Folders []string `yaml:"folders"`
	// Install holds setup commands that leave it in ~/.local/bin.
	Install []string `yaml:"install"`
}

// Resume says how a conversation is continued.
type Resume struct {
	Args []string `yaml:"args"`
	// Commands holds what replaces a first argument that is a subcommand.
	Commands map[string][]string `yaml:"commands"`
	// History is a pattern that matches once there is something to continue.
	History string `yaml:"history"`
}

// Key is a secret that the agent can work with.
type Key struct {
	Secret string   `yaml:"secret"`
	Hosts  []string `yaml:"hosts"`
}

// Brought is a file or a folder of the user's that the sandbox gets a copy of.
type Brought struct {
	Path string `yaml:"path"`
	// Keys are all that is kept of a JSON or TOML file, such as a.b or a.*.c.
	Keys []string `yaml:"keys"`
	// Extension is that of the files which are taken from a folder, besides Markdown and skills.
	Extension string `yaml:"extension"`
}

// File is written into the sandbox's home before each start.
type File struct {
	Path string `yaml:"path"`
	// With names a key, without whose placeholder the file is left alone.
	With string `yaml:"with"`
	// Set is laid over a JSON or TOML file. Its texts may hold a variable, as ${name}.
	Set map[string]any `yaml:"set"`
	// Briefing ends a file of instructions with what the agent must know of its sandbox.
	Briefing bool `yaml:"briefing"`
}

const (
	defaultQuiet = 5 * time.Second
	minQuiet     = 100 * time.Millisecond
)

// Argv returns what follows the program, for the user's arguments.
func (p Preset) Argv(args []string, resume bool) []string {
	if !resume {
		return slices.Concat(p.Args, args)
	}
	if len(args) > 0 && p.Resume.Commands[args[0]] != nil {
		return slices.Concat(p.Args, p.Resume.Commands[args[0]], args[1:])
	}
	return slices.Concat(p.Args, p.Resume.Args, args)
}

// Prompts reports whether, with the user's arguments, the agent ever waits at a prompt.
func (p Preset) Prompts(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(p.Unattended, flag)
	})
}

// Environ returns Env as NAME=value, in order.
func (p Preset) Environ() (env []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		env = append(env, name+"="+p.Env[name])
	}
	return env
}

// HasKey reports whether a secret is one of the preset's.
func (p Preset) HasKey(secret string) bool {
	return slices.ContainsFunc(p.Keys, func(k Key) bool { return k.Secret == secret })
}

// APIKey returns the first of the keys that no sign-in gives, if there is one. There must be a key.
func (p Preset) APIKey() Key {
	return p.Keys[max(0, slices.IndexFunc(p.Keys, func(k Key) bool { return p.SignIn == nil || k.Secret != p.SignIn.Secret }))]
}

// check reports all that is wrong with p.
func (p Preset) check() error {
	var problems []error
	want := func(ok bool, key, what string) {
		if !ok {
			problems = append(problems, fmt.Errorf("%s must be %s", key, what))
		}
	}
	inHome := func(key string, paths ...string) {
		for _, at := range paths {
			want(fs.ValidPath(at) && at != "." && !strings.ContainsAny(at, "\\:\x00") && at[0] != '~', fmt.Sprintf("%s %.80q", key, at), "a path beneath the home, such as .config/agent")
		}
	}
	want(p.Title != "", "title", "given")
	want(validName.MatchString(p.Program.Name), "program.name", "the name of a program")
	want(p.Quiet >= minQuiet, "quiet", "at least "+minQuiet.String())
	inHome("program.folders", p.Program.Folders...)
	inHome("logins", p.Logins...)
	for _, host := range p.Unasked {
		_, err := hostrule.Parse(host)
		want(err == nil, fmt.Sprintf("unasked %.80q", host), "HOST[:PORT]")
	}
	for _, k := range p.Keys {
		want(k.Secret != "" && len(k.Hosts) > 0, "each of keys", "a secret with its hosts")
	}
	for _, b := range p.Bring {
		inHome("bring", b.Path)
		want(isSettings(b.Path) == (len(b.Keys) > 0), "bring "+b.Path, "a JSON or TOML file with keys, or something else without")
	}
	for _, f := range p.Files {
		inHome("files", f.Path)
		want(isSettings(f.Path) == (f.Set != nil) && f.Briefing == (f.Set == nil), "files "+f.Path, "a JSON or TOML file with set, or another with briefing")
	}
	if p.SignIn != nil {
		problems = append(problems, p.SignIn.Check())
	}
	return errors.Join(problems...)
}

func isSettings(name string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".toml"}, path.Ext(name))
}
