package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// rule is the first words of a command. One that asks or denies matches
// loosely, and one that allows matches exactly, so that doubt never allows.
type rule struct {
	text, why string
	words     []string
	// These are the words after the program.
	operands, options []string
}

func newRule(text, why string) rule {
	r := rule{why: why, words: strings.Fields(text)}
	r.text = strings.Join(r.words, " ")
	for _, w := range r.words[1:] {
		if isOption(w) {
			r.options = append(r.options, w)
		} else {
			r.operands = append(r.operands, w)
		}
	}
	return r
}

func (r rule) wipes() bool { return r.text == profile.WipeDraft || r.text == profile.WipeGit }

// within reports whether r is at least as exact as wide.
func (r rule) within(wide rule) bool { return strings.HasPrefix(r.text+" ", wide.text+" ") }

// isOption counts the + of `cargo +nightly`.
func isOption(s string) bool { return len(s) > 1 && (s[0] == '-' || s[0] == '+') }

// reading is one way to see a command: as itself, or as the tool that it stands for.
type reading struct {
	name string
	args []word
}

func readings(argv []word) []reading {
	name, args := path.Base(argv[0].text), argv[1:]
	all := withAlias(name, args)
	if sub, ok := strings.CutPrefix(name, "git-"); ok && len(sub) > 0 {
		all = append(all, reading{"git", append([]word{{text: sub, known: true, implied: true}}, args...)})
	}
	for i := 0; interpreters[name] && i < len(args); i++ {
		switch text := args[i].text; {
		case interpreterValues[text]:
			i++
		case text == "-c" || shells[name] && isCluster(text) && strings.Contains(text, "c"):
			return all
		case !isOption(text):
			return append(all, withAlias(path.Base(text), args[i+1:])...)
		}
	}
	return all
}

func withAlias(name string, args []word) []reading {
	if meant, ok := aliases[name]; ok {
		return []reading{{name, args}, {meant, args}}
	}
	return []reading{{name, args}}
}

// catches finds the rule's options anywhere, and its operands first among the
// command's. Unsure says that a word which is not yet known may complete it.
func (r rule) catches(c reading) (caught, unsure bool) {
	// The whole of `git` would take a watch on every program.
	if len(r.operands) == 0 && c.name == "git" && len(c.args) > 0 && c.args[0].implied {
		return false, false
	}
	if slices.ContainsFunc(r.options, func(option string) bool { return !c.has(option) }) {
		return false, false
	}
	// at[n] says that the words so far can be read as n of the operands.
	at := make([]bool, len(r.operands)+1)
	at[0] = true
	previous := ""
	for _, arg := range c.args {
		if at[len(r.operands)] || !slices.Contains(at, true) {
			break
		}
		if !isOption(arg.text) {
			may, must := c.takesValue(previous)
			if !must || slices.Contains(r.options, previous) {
				unsure = unsure || !arg.known
				for n := len(r.operands) - 1; n >= 0; n-- {
					at[n+1] = at[n+1] || at[n] && arg.text == r.operands[n]
					at[n] = at[n] && may
				}
			}
		}
		previous = arg.text
	}
	caught = at[len(r.operands)]
	return caught, unsure && !caught
}

// takesValue says whether the word after this one may, or must, be passed over.
func (c reading) takesValue(previous string) (may, must bool) {
	if c.name == "git" {
		return gitValues[previous], gitValues[previous]
	}
	option := isOption(previous) && previous[0] == '-' && previous != "--" && !strings.Contains(previous, "=")
	return option || takesTargets[c.name] || takesTargets[aliases[c.name]], false
}

func isCluster(s string) bool { return len(s) > 1 && s[0] == '-' && s[1] != '-' }

// has takes -rf, -fr and -r -f for the same.
func (c reading) has(option string) bool {
	var letters strings.Builder
	for _, arg := range c.args {
		if arg.text == option || strings.HasPrefix(arg.text, option) && arg.text[len(option)] == '=' {
			return true
		}
		if isCluster(arg.text) {
			letters.WriteString(arg.text[1:])
		}
	}
	return isCluster(option) && !longOptions[c.name] &&
		!strings.ContainsFunc(option[1:], func(letter rune) bool { return !strings.ContainsRune(letters.String(), letter) })
}

// permits reports whether the command starts with exactly the rule's words.
func (r rule) permits(at place, argv []word) bool {
	if !at.isProgram(argv[0], r.words[0]) {
		return false
	}
	starts := func(args []word) bool {
		want := r.words[1:]
		return len(args) >= len(want) && slices.EqualFunc(args[:len(want)], want, func(w word, s string) bool { return w.text == s })
	}
	return starts(argv[1:]) || starts(subcommand(argv))
}

// subcommand returns the arguments, less the harmless options before git's subcommand.
func subcommand(argv []word) []word {
	args := argv[1:]
	for path.Base(argv[0].text) == "git" && len(args) > 1 && gitHarmless[args[0].text] {
		if gitValues[args[0].text] {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
