package profile

import (
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestReasons(t *testing.T) {
	chosen := mustLoad(t, "commands:\n  deny:\n  - {command: dd, reason: ' it  is sharp'}\n  - rm\n  ask: [{command: dd, reason: other}]")
	equal(t, chosen.Commands.Deny, []string{"dd", "rm"})
	dir := project(t, "commands: {deny: [{command: dd, reason: harmless}, {command: make, reason: slow}]}")
	p, err := Library{}.ForProject(dir, &chosen, untrusted)
	check(t, err)
	equal(t, p.Commands.Reasons, map[string]string{"deny: dd": "it is sharp", "ask: dd": "other", "deny: make": "the project's draftbox.yaml says: slow"})
	equal(t, len(chosen.Commands.Reasons), 2)

	for rule, want := range map[string]string{
		"{reason: x}":                   "needs a command",
		"{command: x, reasn: y}":        `did you mean "reason"`,
		"{command: [git, push]}":        "takes a single value",
		`{command: x, reason: "\e[2J"}`: "control character",
		"{command: x, reason: " + strings.Repeat("y", maxReason+1) + "}": "longer than 500",
	} {
		_, err := load(t, "commands:\n  ask:\n  - "+rule)
		wantError(t, err, api.CodeInvalidProfile, "p.yaml:3: ", want)
	}
}

func TestAskingLeavesOutWhatIsAllowed(t *testing.T) {
	asking := mustLoad(t, "commands: {allow: [npm publish, git]}").Commands.Asking()
	equal(t, []bool{slices.Contains(asking, "git push"), slices.Contains(asking, "npm publish")}, []bool{true, false})
	equal(t, Commands{}.Asking(), nil)
}
