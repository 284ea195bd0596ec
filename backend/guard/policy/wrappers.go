package policy

import (
	"path"
	"slices"
	"strings"
)

// wrapper is a program that runs the command in its arguments. With an option
// that is not listed here, there is no telling where that command starts.
type wrapper struct {
	// flags take no value, and valued take one.
	flags, valued string
	// operands come before the command.
	operands int
	// assigns says that K=V may too.
	assigns bool
	// needsRule is for one that does more than run the command.
	needsRule bool
}

var wrappers = map[string]wrapper{
	"env":     {flags: "- -i -v --ignore-environment --debug", valued: "-u -C --unset --chdir", assigns: true},
	"nice":    {flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment"},
	"ionice":  {flags: "-t", valued: "-c -n"},
	"timeout": {flags: "-v -f -p --verbose --foreground --preserve-status", valued: "-k -s --kill-after --signal", operands: 1},
	"nohup":   {},
	"setsid":  {flags: "-c -f -w --ctty --fork --wait"},
	"stdbuf":  {valued: "-i -o -e --input --output --error"},
	"time":    {flags: "-p -v --verbose", valued: "-f --format"},
	"xargs": {
		flags:  "-0 -r -t -x --null --no-run-if-empty --verbose --exit",
		valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars",
	},
	"sudo": {flags: "-E -H -n -S -b -k --preserve-env --non-interactive", valued: "-u -g -p --user --group", assigns: true, needsRule: true},
	"doas": {flags: "-n", valued: "-u", needsRule: true},
}

// unwrap returns the options that were given, and what follows them.
func (w wrapper) unwrap(args []word) (options map[string]word, rest []word, ok bool) {
	flags, valued := strings.Fields(w.flags), strings.Fields(w.valued)
	options = map[string]word{}
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		arg := args[0]
		if args = args[1:]; arg.text == "--" {
			break
		}
		name, value, attached := strings.Cut(arg.text, "=")
		if isCluster(arg.text) {
			letters := arg.text[1:]
			for len(letters) > 1 && slices.Contains(flags, "-"+letters[:1]) {
				letters = letters[1:]
			}
			name, value, attached = "-"+letters[:1], letters[1:], len(letters) > 1
		}
		switch {
		case slices.Contains(flags, name):
		case slices.Contains(valued, name) && attached:
			options[name] = word{text: value, known: arg.known}
		case slices.Contains(valued, name) && len(args) > 0:
			options[name], args = args[0], args[1:]
		default:
			return nil, nil, false
		}
	}
	if len(args) < w.operands {
		return nil, nil, false
	}
	return options, args[w.operands:], true
}

// run judges a program, and what its arguments say that it will start.
func (j *judgement) run(s *scope, argv []word) {
	if !j.enter(argv) {
		return
	}
	defer j.leave()
	if allKnown(argv) {
		j.programs = append(j.programs, argv)
	}
	name := path.Base(argv[0].text)
	w, wraps := wrappers[name]
	switch {
	case shells[name]:
		j.shell(s, name, argv)
	case wraps:
		j.wrapped(s, name, w, argv)
	case name == "find":
		j.find(s, argv)
	default:
		j.program(s, argv, false)
	}
}

// opaque judges a program that starts commands which cannot be read here.
func (j *judgement) opaque(s *scope, argv []word) {
	j.unvetted = true
	j.program(s, argv, false)
}

// through judges a shell or a wrapper itself. It reports whether its commands
// are to be judged now, and not as they start.
func (j *judgement) through(s *scope, name string, argv []word, free bool) bool {
	j.program(s, argv, free && s.isProgram(argv[0], name))
	j.unvetted = j.unvetted || j.command.Exec
	return !j.command.Exec
}

func (j *judgement) wrapped(s *scope, name string, w wrapper, argv []word) {
	options, command, ok := w.unwrap(argv[1:])
	inner := &scope{place: s.place, steered: s.steered}
	for w.assigns && len(command) > 0 && strings.Contains(command[0].text, "=") {
		inner.assignWord(command[0])
		command = command[1:]
	}
	if !ok || len(command) == 0 {
		j.opaque(s, argv)
		return
	}
	if !j.through(s, name, argv, !w.needsRule) {
		return
	}
	for _, option := range []string{"-C", "--chdir"} {
		if dir, ok := options[option]; ok {
			inner.changeDir(dir)
		}
	}
	if name == "xargs" {
		if placeholder, ok := options["-I"]; ok {
			command = filledIn(command, placeholder.text)
		} else {
			command = append(slices.Clone(command), word{text: "…"})
		}
	}
	j.run(inner, command)
}

// filledIn marks the words in which a program will replace placeholder.
func filledIn(command []word, placeholder string) []word {
	command = slices.Clone(command)
	for i, w := range command {
		if strings.Contains(w.text, placeholder) {
			command[i] = word{text: w.text}
		}
	}
	return command
}

func (j *judgement) find(s *scope, argv []word) {
	if !j.through(s, "find", argv, false) {
		return
	}
	for args := argv[1:]; len(args) > 0; {
		action := args[0]
		args, j.unvetted = args[1:], j.unvetted || !action.known
		if !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, action.text) {
			continue
		}
		end := 0
		for end < len(args) && args[end].text != ";" && (args[end].text != "+" || end == 0 || args[end-1].text != "{}") {
			end++
		}
		inner := &scope{place: s.place, steered: s.steered}
		if strings.HasSuffix(action.text, "dir") {
			inner.dir = ""
		}
		if end > 0 {
			j.run(inner, filledIn(args[:end], "{}"))
		}
		args = args[end:]
	}
}
