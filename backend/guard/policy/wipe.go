package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// outputs are what a build's clean step names.
var outputs = setOf("build dist out target bin obj coverage htmlcov node_modules vendor venv tmp temp cache __pycache__")

// wiped returns the rules of the cautions about removal that a command meets.
// Visible counts what `*` matches in the root, and is 0 if that is not known.
func (at place) wiped(argv []word, visible int) (rules []string) {
	var targets []word
	var recursive bool
	switch path.Base(argv[0].text) {
	case "rm":
		targets, recursive = rmTargets(argv[1:])
	case "find":
		targets, recursive = findTargets(argv[1:]), true
	}
	var draft, git bool
	var top []string
	gitDir := path.Join(at.root, ".git")
	for _, target := range targets {
		p := at.resolve(target.text)
		if p == "" || target.text == "" || !target.known && !target.glob {
			continue
		}
		dir, name := path.Dir(p), path.Base(p)
		if target.glob && strings.Trim(name, "*") == "" {
			p = dir
		} else if target.glob && dir == at.root && name[0] == '.' {
			matches, _ := path.Match(strings.ReplaceAll(name, "[!", "[^"), ".git")
			git = git || matches
		}
		draft = draft || recursive && beneath(at.root, p)
		git = git || p == gitDir || recursive && (p == gitDir+"/objects" || p == gitDir+"/refs")
		if dir == at.root && name[0] != '.' {
			top = append(top, name)
		}
	}
	if draft || recursive && isStar(top, visible) {
		rules = append(rules, profile.WipeDraft)
	}
	if git {
		rules = append(rules, profile.WipeGit)
	}
	return rules
}

// isStar reports whether names look like what a shell made of `*`. A lone
// folder does not, and nor does a clean step that happens to name as many.
func isStar(names []string, visible int) bool {
	return visible > 1 && len(names) == visible && slices.ContainsFunc(names, func(name string) bool { return !outputs[name] })
}

func rmTargets(args []word) (targets []word, recursive bool) {
	for i, arg := range args {
		switch {
		case arg.text == "--":
			return append(targets, args[i+1:]...), recursive
		case isCluster(arg.text):
			recursive = recursive || strings.ContainsAny(arg.text, "rR")
		case strings.HasPrefix(arg.text, "--"):
			// An option may be cut short.
			_, isStart := strings.CutPrefix("--recursive", arg.text)
			recursive = recursive || isStart
		default:
			targets = append(targets, arg)
		}
	}
	return targets, recursive
}

// findTargets returns the folders of a find that deletes, and that picks no files by name, age or the like.
func findTargets(args []word) []word {
	first := slices.IndexFunc(args, func(w word) bool { return isOption(w.text) })
	if first < 0 || !slices.ContainsFunc(args, func(w word) bool { return w.text == "-delete" }) {
		return nil
	}
	for i := first; i < len(args); i++ {
		switch text := args[i].text; {
		case text == "-mindepth", text == "-type" && i+1 < len(args) && args[i+1].text == "f":
			i++
		case !slices.Contains([]string{"-delete", "-depth", "-xdev", "-print"}, text):
			return nil
		}
	}
	if first == 0 {
		return []word{literal(".")}
	}
	return args[:first]
}
