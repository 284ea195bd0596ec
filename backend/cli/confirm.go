package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// confirmStop asks a person at a terminal before an action that ends what runs in a sandbox.
// Where it has not asked, the function that it returns tells of that afterwards.
func confirmStop(ctx context.Context, manager *client.Client, name, action string, force bool) (stopped func(), _ error) {
	silent := func() {}
	runs, err := manager.LiveRuns(ctx, name)
	if err != nil {
		return silent, err
	}
	what := count(len(runs), "run")
	if len(runs) == 0 {
		// A stopped sandbox has none to list.
		if processes, _ := manager.Processes(ctx, name); len(processes) == 0 {
			return silent, nil
		}
		what = "the background processes"
	}
	if force || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return func() { say(os.Stderr, "the %s stopped %s in %s", action, what, name) }, nil
	}
	if say(os.Stderr, "the %s stops %s in %s", action, what, name); agrees("Go on?") {
		return silent, nil
	}
	say(os.Stderr, "nothing was changed")
	return silent, exitCode(1)
}

func agrees(question string) bool {
	_, _ = fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, _ := readAnswer()
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

// readAnswer reads no further than its line, since what follows is the agent's.
func readAnswer() (string, error) {
	var line []byte
	for b := make([]byte, 1); b[0] != '\n'; line = append(line, b[0]) {
		if _, err := io.ReadFull(os.Stdin, b); err != nil {
			fmt.Fprintln(os.Stderr)
			return "", api.Errorf(api.CodeKeyNeeded, "the input ended, and nothing was stored").Hintf("Run the command again to start over.")
		}
	}
	return strings.TrimSpace(string(line)), nil
}
