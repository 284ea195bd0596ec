package caution

import (
	"strings"

	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxHops is more links than any host follows in one path.
const maxHops = 64

const (
	leadsOut     = "this link leads out of the project"
	leadsIntoGit = "this link leads into .git"
	leadsNowhere = "this link leads through too many others to be followed"
)

// leaves follows the link as a host would, and says what is wrong with its way.
func (c Change) leaves() string {
	at, _ := tree.Split(c.Path)
	rest := c.After.Target
	for hops := 0; hops < maxHops; hops++ {
		// Windows takes a backslash for a slash, and a drive for a root.
		if rest = strings.ReplaceAll(rest, `\`, "/"); strings.HasPrefix(rest, "/") || len(rest) > 1 && rest[1] == ':' {
			return leadsOut
		}
		for followed := false; !followed; {
			var name string
			switch name, rest, _ = strings.Cut(rest, "/"); {
			case name == "" && rest == "":
				return ""
			case name == "" || name == ".":
			case name == ".." && at == "":
				return leadsOut
			case name == "..":
				at, _ = tree.Split(at)
			case gitrepo.IsGitPath(name):
				return leadsIntoGit
			case len(at) > tree.MaxPath:
				return leadsNowhere
			default:
				var target string
				if target, followed = c.linkAt(tree.Join(at, name)); followed {
					rest = target + "/" + rest
				} else {
					at = tree.Join(at, name)
				}
			}
		}
	}
	return leadsNowhere
}

func (c Change) linkAt(path string) (target string, ok bool) {
	switch {
	case path == c.Path:
		return c.After.Target, true
	case c.Link == nil:
		return "", false
	}
	return c.Link(path)
}
