package policy

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell judges a shell by the script that follows its -c.
func (j *judgement) shell(s *scope, name string, argv []word) {
	script, ok := scriptOf(argv[1:])
	if ok && j.command.Exec {
		j.through(s, name, argv, true)
		return
	}
	var file *syntax.File
	if ok && script.known {
		file = j.parse(name, script.text, argv)
	}
	if file == nil {
		j.opaque(s, argv)
		return
	}
	j.through(s, name, argv, true)
	(&reader{j, name, script.text}).script(&scope{place: s.place, steered: s.steered, functions: set{}}, file)
}

func scriptOf(args []word) (script word, ok bool) {
	for len(args) > 0 && args[0].known && isOption(args[0].text) {
		option := args[0].text
		if args = args[1:]; option == "--" {
			break
		}
		if strings.HasPrefix(option, "--") {
			if !slices.Contains([]string{"--login", "--norc", "--noprofile", "--posix", "--noediting"}, option) {
				return word{}, false
			}
			continue
		}
		ok = ok || strings.Contains(option, "c")
		args = args[min(len(args), strings.Count(strings.ToLower(option), "o")):]
	}
	if !ok || len(args) == 0 {
		return word{}, false
	}
	return args[0], true
}

// reader goes through one script. It judges every branch, taken or not.
type reader struct {
	*judgement
	dialect, source string
}

func (r *reader) script(s *scope, file *syntax.File) {
	for _, stmt := range file.Stmts {
		// Only these are sure to be defined by the time of a later call.
		if f, ok := stmt.Cmd.(*syntax.FuncDecl); ok && f.Name != nil && !stmt.Background {
			s.functions[f.Name.Value] = true
		}
		r.walk(s, stmt)
	}
}

func (r *reader) walk(s *scope, root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil || node == root {
			return true
		}
		switch node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.FuncDecl, *syntax.Block, *syntax.CallExpr, *syntax.DeclClause:
			if r.enter([]word{{text: written(node, r.source)}}) {
				r.nested(s, node)
				r.leave()
			}
			return false
		}
		r.assignments(s, node)
		return true
	})
}

func (r *reader) nested(s *scope, node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
		inner := *s
		r.walk(&inner, node)
	case *syntax.FuncDecl:
		dir := s.dir
		s.dir = ""
		r.walk(s, node)
		s.dir = dir
	case *syntax.DeclClause:
		r.walk(s, node)
		argv := []word{literal(node.Variant.Value)}
		for _, a := range node.Args {
			if a.Name == nil && a.Value != nil {
				s.assignWord(wordOf(a.Value, r.source))
			} else if !a.Naked {
				r.assign(s, a)
			}
			argv = append(argv, word{text: written(a, r.source)})
		}
		r.program(s, argv, true)
	case *syntax.CallExpr:
		r.walk(s, node)
		r.call(s, node)
	default:
		r.walk(s, node)
	}
}

// assignments notes the ways to set a variable that are not commands.
func (r *reader) assignments(s *scope, node syntax.Node) {
	switch node := node.(type) {
	case *syntax.WordIter:
		s.assignWord(literal(node.Name.Value))
	case *syntax.ParamExp:
		if e := node.Exp; e != nil && node.Param != nil && (e.Op == syntax.AssignUnset || e.Op == syntax.AssignUnsetOrNull) {
			s.assignWord(literal(node.Param.Value))
		}
	}
}

func (r *reader) assign(s *scope, a *syntax.Assign) {
	if a.Name != nil && steers(a.Name.Value) {
		s.steered = written(a, r.source)
	}
}

// assignWord notes NAME or NAME=VALUE. A name that is not yet known may be any.
func (s *scope) assignWord(w word) {
	name, _, _ := strings.Cut(w.text, "=")
	if steers(name) || !w.known && !syntax.ValidName(name) {
		s.steered = w.text
	}
}

func (s *scope) changeDir(to word) {
	if s.dir = s.resolve(to.text); !to.known || strings.HasPrefix(to.text, "-") {
		s.dir = ""
	}
}

func (r *reader) call(s *scope, call *syntax.CallExpr) {
	before := s.steered
	for _, a := range call.Assigns {
		r.assign(s, a)
	}
	if len(call.Args) == 0 {
		return
	}
	during := s.steered
	argv := make([]word, len(call.Args))
	for i, arg := range call.Args {
		argv[i] = wordOf(arg, r.source)
	}
	if argv[0].known && s.functions[argv[0].text] {
		// Its body has been judged, though not with what is set now.
		r.program(s, argv, s.steered == "")
		s.dir = ""
	} else {
		r.simple(s, argv)
	}
	if s.steered == during {
		s.steered = before
	}
}

// shellWrappers are the builtins that run the command in their arguments.
var shellWrappers = map[string]wrapper{"command": {flags: "-p"}, "builtin": {}, "exec": {flags: "-c -l", valued: "-a"}}

// simple judges a builtin or a program.
func (r *reader) simple(s *scope, argv []word) {
	if !r.enter(argv) {
		return
	}
	defer r.leave()
	name, args := argv[0].text, argv[1:]
	w, wraps := shellWrappers[name]
	switch {
	case name == "command" && len(args) > 0 && strings.EqualFold(args[0].text, "-v"):
		r.program(s, argv, true)
	case wraps:
		_, command, ok := w.unwrap(args)
		r.program(s, argv, ok)
		if r.unvetted = r.unvetted || !ok; len(command) > 0 {
			r.simple(s, command)
		}
	case name == "eval":
		r.evaluate(s, argv, args)
	case name == "trap" && len(args) > 1 && !strings.HasPrefix(args[0].text, "-"):
		r.evaluate(&scope{place: place{root: s.root}, steered: s.steered, functions: s.functions}, argv, args[:1])
	case name == "trap" && (len(args) < 2 || args[0].text == "-"):
		r.program(s, argv, true)
	case name == "source" || name == "." || name == "trap" || name == "alias":
		r.opaque(s, argv)
		s.dir = ""
	case harmlessBuiltins[name]:
		r.program(s, argv, true)
		s.builtin(name, args)
	default:
		r.run(s, argv)
	}
}

// evaluate judges the script that a builtin is given.
func (r *reader) evaluate(s *scope, argv, script []word) {
	var file *syntax.File
	texts := make([]string, len(script))
	for i, w := range script {
		texts[i] = w.text
	}
	source := strings.Join(texts, " ")
	if allKnown(script) {
		file = r.parse(r.dialect, source, argv)
	}
	if file == nil {
		r.opaque(s, argv)
		s.dir = ""
		return
	}
	r.program(s, argv, true)
	// What it defines may be in a branch that is not taken.
	outer := s.functions
	s.functions = maps.Clone(outer)
	(&reader{r.judgement, r.dialect, source}).script(s, file)
	s.functions = outer
}

// builtin notes what a harmless builtin does to later commands.
func (s *scope) builtin(name string, args []word) {
	switch name {
	case "cd", "pushd", "popd":
		if len(args) == 1 && name != "popd" {
			s.changeDir(args[0])
		} else {
			s.dir = ""
		}
	case "printf":
		if len(args) > 1 && args[0].text == "-v" {
			s.assignWord(args[1])
		}
	case "unset", "read", "getopts", "export", "readonly", "local", "declare", "typeset":
		for _, arg := range args {
			s.assignWord(arg)
			if name == "unset" {
				delete(s.functions, arg.text)
			}
		}
	}
}
