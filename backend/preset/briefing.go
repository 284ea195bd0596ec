package preset

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The lines between which a briefing lies, so that the next can replace it.
const (
	briefingStart = "<!-- draftbox:start -->\n"
	briefingEnd   = "<!-- draftbox:end -->\n"
)

const maxNamed = 20

// Briefing is what an agent is told of its sandbox.
type Briefing struct {
	Sandbox api.Sandbox
	// Hide holds the profile's patterns.
	Hide []string
}

// after returns the user's instructions with this briefing, and no earlier one, at their end.
func (b Briefing) after(instructions []byte) []byte {
	before, rest, _ := bytes.Cut(plainText(instructions), []byte(briefingStart))
	_, rest, _ = bytes.Cut(rest, []byte(briefingEnd))
	own := strings.TrimSpace(string(before) + string(rest))
	return []byte(strings.TrimLeft(own+"\n\n", "\n") + briefingStart + b.text() + briefingEnd)
}

func (b Briefing) text() string {
	s := b.Sandbox
	lines := []string{
		"# You are in a Draftbox sandbox\n",
		"- You work on a draft of the project. Edit, build and commit freely: the user reviews your changes, and applies those that they accept. Git-ignored files are never applied.",
		"- The user's home, logins and SSH keys are not here, and Docker does not run. A key in your environment may be a placeholder, which works only with its own service.",
	}
	if len(b.Hide) > 0 {
		lines = append(lines, "- Files that match "+named(b.Hide, len(b.Hide))+" are hidden. Do not make them anew or look for their content. If you need one, say so.")
	}
	if len(s.Hidden) > 0 {
		lines = append(lines, "- These exist in the user's project, and are hidden: "+named(api.Strings(s.Hidden), s.Hides)+".")
	}
	ask := fmt.Sprintf("If a connection is reset, do not work around it. Name the host, say why you need it, and ask the user to run `draftbox allow %s net:egress:HOST:PORT` outside the sandbox.", s.Name)
	switch s.Net {
	case "none":
		lines = append(lines, "- There is no network.")
	case "public":
		lines = append(lines, "- You can reach the public internet, but no private address. "+ask)
	case "ask":
		lines = append(lines, "- You can reach your own service and the package registries. A connection to any other host may wait while the user is asked. "+ask)
	default:
		lines = append(lines, "- You can reach only listed hosts, such as your own service and the package registries. "+ask)
	}
	lines = append(lines, "- Some commands, such as `git push`, wait for the user's approval or are refused with a reason. Do not try a refused one by another way.")
	return strings.Join(lines, "\n") + "\n"
}

// named quotes the first few names, so that none can pass for an instruction.
func named(names []string, total int) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxNamed)] {
		quoted = append(quoted, fmt.Sprintf("%.200q", name))
	}
	if total > len(quoted) {
		quoted = append(quoted, fmt.Sprintf("and %d more", total-len(quoted)))
	}
	return strings.Join(quoted, ", ")
}
