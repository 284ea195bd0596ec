package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// workspace leads to the draft in every sandbox.
const workspace = "/workspace"

// place is where a command runs. Its dir is "" once that cannot be known.
type place struct{ dir, root string }

func placeOf(c Command) place {
	at := place{root: path.Clean(cmp.Or(c.Root, workspace))}
	at.dir = at.root
	at.dir = at.resolve(c.Dir)
	return at
}

func beneath(p, dir string) bool {
	return p == dir || strings.HasPrefix(p, strings.TrimSuffix(dir, "/")+"/")
}

// resolve returns a whole path, or "". It knows no link but /workspace.
func (at place) resolve(p string) string {
	if !path.IsAbs(p) {
		if at.dir == "" {
			return ""
		}
		p = at.dir + "/" + p
	}
	if p = path.Clean(p); beneath(p, workspace) && !beneath(at.root, workspace) {
		return at.root + p[len(workspace):]
	}
	return p
}

// program returns the name by which a rule allows w. An installed program has
// its bare name. One that the sandbox could have written keeps its path.
func (at place) program(w word) string {
	if !w.known || !strings.Contains(w.text, "/") {
		return w.text
	}
	switch p := at.resolve(w.text); {
	case p == "":
		return w.text
	case beneath(p, at.root):
		return "." + p[len(at.root):]
	case slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev", "/proc", "/mnt"}, func(dir string) bool { return beneath(p, dir) }):
		return p
	case slices.Contains([]string{"bin", "sbin", "shims"}, path.Base(path.Dir(p))):
		return path.Base(p)
	default:
		return p
	}
}

// isProgram compares w with a rule's first word, in which a path starts at the draft's root.
func (at place) isProgram(w word, named string) bool {
	if !w.known {
		return false
	}
	if !strings.Contains(named, "/") {
		return at.program(w) == named
	}
	return strings.Contains(w.text, "/") && at.resolve(w.text) == place{at.root, at.root}.resolve(named)
}
