// Package policy judges commands by a profile's rules. They are guard rails
// against accidents, and no wall: a renamed binary passes them.
package policy

// Effect is what a rule asks for. A stricter one is greater.
type Effect int

// The effects.
const (
	Allow Effect = iota
	Ask
	Deny
)

func (e Effect) String() string { return [...]string{"allow", "ask", "deny"}[e] }

// Decision is the judgement of one command, or of a line of several.
type Decision struct {
	Effect Effect
	// Rule is the one that fired, and Why its reason.
	Rule, Why string
	// Command is the part that it fired on, quoted as for a shell.
	Command string
	// Grants are the first words of each part that asks. Granting them all would allow the line.
	Grants []string
	// Vetted says that every program which this can start directly is known and
	// allowed, so that the default need not be put to their descendants.
	Vetted bool
}

// Command is an argv, and where it runs.
type Command struct {
	Argv []string
	// Dir is the working folder, and Root the draft's, as the sandbox sees them.
	Dir, Root string
	// Exec marks one that was caught as a program started. Vetted is set if its
	// ancestor was, and Visible counts what `*` matches in Root.
	Exec, Vetted bool
	Visible      int
	// Granted holds the first words of the commands that a person has allowed. They lift Ask, and never Deny.
	Granted []string
}

// Watch matches a program by its name, if each of Words is among its arguments.
type Watch struct {
	Program string
	Words   []string
}
