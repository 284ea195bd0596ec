package agents

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// entryName is Draftbox's among a client's servers.
const entryName = "draftbox"

// object is a parsed JSON object or TOML table.
type object = map[string]any

// Server says how a client is to start `draftbox mcp`. Project and Ceiling may be "".
type Server struct {
	Program, Project, Ceiling string
	Env                       map[string]string
}

// Check refuses a server that this client could not start as it is meant.
func (c Config) Check(s Server) error {
	if c.needsProject && s.Project == "" {
		return api.Errorf(api.CodeInvalidProject, "%s has no working folder, so it needs a project", c.title).Hintf("Name one with --project DIR.")
	}
	for _, text := range slices.AppendSeq([]string{s.Program, s.Project, s.Ceiling}, maps.Values(s.Env)) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || c.expands && strings.Contains(text, "${") {
			return api.Errorf(api.CodeInvalidRequest, "the config of %s cannot hold the path %.200q", c.title, text).
				Hintf("Rename that folder: use UTF-8, with no control character and no `${`.")
		}
	}
	return nil
}

// entry returns old, which may be nil, with the fields that are Draftbox's brought up to date.
func (c Config) entry(s Server, old object) object {
	entry := object{}
	maps.Copy(entry, old)
	// Another name would be another agent, and to drop a project or a ceiling would widen its rights unasked.
	args := []any{"mcp", "--name", cmp.Or(flagOf(old, "--name"), c.name)}
	if project := cmp.Or(s.Project, flagOf(old, "--project")); project != "" {
		args = append(args, "--project", project)
	} else if c.folder != "" {
		args = append(args, "--folder", c.folder)
	}
	if ceiling := cmp.Or(s.Ceiling, flagOf(old, "--profile")); ceiling != "" {
		args = append(args, "--profile", ceiling)
	}
	entry["command"], entry["args"] = s.Program, args
	if c.typed {
		entry["type"] = "stdio"
	}
	oldEnv, _ := old["env"].(object)
	env := object{}
	maps.Copy(env, oldEnv)
	for _, name := range paths.HomeVars() {
		delete(env, name)
	}
	for name, value := range s.Env {
		env[name] = value
	}
	if len(env) > 0 || oldEnv != nil {
		entry["env"] = env
	}
	return entry
}

// flagOf returns the value that an entry's arguments give a flag.
func flagOf(entry object, flag string) (value string) {
	args, _ := entry["args"].([]any)
	for i, arg := range args {
		text, _ := arg.(string)
		if rest, ok := strings.CutPrefix(text, flag+"="); ok {
			value = rest
		} else if text == flag && i+1 < len(args) {
			value, _ = args[i+1].(string)
		}
	}
	return value
}

// fieldsOf gives an object's keys in the order that a reader expects.
func fieldsOf(o object) []string {
	rank := func(key string) int { return -slices.Index([]string{"env", "args", "command", "type"}, key) }
	return slices.SortedFunc(maps.Keys(o), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
}
