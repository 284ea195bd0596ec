package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// MaxSetup is how many commands one file or request may have.
const MaxSetup = 64

// Setup is what runs once, so that sandboxes start with its result.
type Setup struct {
	Commands []string
	// Inputs are gitignore-style patterns for the files that count beside the known lock files.
	Inputs []string
	// Timeout bounds all the commands together. Zero is not set.
	Timeout time.Duration
}

// extend returns s with more after it, and shares no memory with either.
func (s Setup) extend(more Setup) Setup {
	return Setup{slices.Concat(s.Commands, more.Commands), union(s.Inputs, more.Inputs), cmp.Or(more.Timeout, s.Timeout)}
}

// ParseSetup reads one line for the shell.
func ParseSetup(s string) (string, error) {
	command := strings.TrimSpace(s)
	if command == "" {
		return "", badValue("the command is empty").Hintf("write one, such as npm ci")
	}
	if hasCurlyQuotes(command) {
		return "", curlyQuotes(s)
	}
	return parseArgument(command)
}

func (d *document) setup(f field) {
	commands := &d.own.Setup.Commands
	if f.kind == kindScalar {
		*commands = []string{scalar(&d.report, f, ParseSetup)}
		return
	}
	if intoList(&d.report, commands, ParseSetup)(f); len(*commands) > MaxSetup {
		d.addf(f.keyLine, "setup has %d commands, and may have %d; put them in a script, and name that under setup_inputs", len(*commands), MaxSetup)
	}
}

func parseSetupInput(s string) (string, error) {
	if strings.HasPrefix(strings.TrimSpace(s), "!") {
		return "", badValue("the pattern %s is a negation", quote(s)).Hintf("remove it: a profile can only add inputs")
	}
	return parseHide(s)
}
