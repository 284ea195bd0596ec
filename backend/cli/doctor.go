package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	var machine string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that sandboxes work here, and say how to fix what does not",
		Long: `Check that sandboxes work here, with a real one, and say how to fix what does not.

It starts a machine that is off, but never makes the VM. It exits with 1 if a
check fails.`,
		Example: `  draftbox doctor`,
		Args:    takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := examine(cmd.Context(), cmp.Or(machine, preferredMachine()))
			if err != nil {
				failed := api.Check{Name: "manager", Status: api.CheckFail, Message: err.Error()}
				if known, ok := errors.AsType[*api.Error](err); ok {
					failed.Hint = known.Hint
				}
				checks = []api.Check{failed}
			}
			if asJSON {
				err = printJSON(checks)
			} else {
				err = writeChecks(os.Stdout, checks)
			}
			if err == nil && slices.ContainsFunc(checks, func(c api.Check) bool { return c.Status == api.CheckFail }) {
				return exitCode(1)
			}
			if err == nil && !asJSON && isTerminal(os.Stderr) {
				say(os.Stderr, "next, in a project: `draftbox agent claude`, or `draftbox run -- CMD`")
			}
			return err
		},
	}
	machineFlag(cmd, &machine, "")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func examine(ctx context.Context, machine string) ([]api.Check, error) {
	home, err := paths.Find()
	if err != nil {
		return nil, err
	}
	// The checks need no project.
	project, _ := findProject("")
	return localClient(home).Doctor(ctx, api.Doctor{HostEnv: hostEnv(), Project: api.Text(project), Machine: machine})
}

// writeChecks gives a hint once, after the last of the checks in a row that share it.
func writeChecks(w io.Writer, checks []api.Check) error {
	width := 0
	for _, check := range checks {
		width = max(width, len(check.Name))
	}
	out := bufio.NewWriter(w)
	for i, check := range checks {
		head := fmt.Sprintf("%-4s  %-*s  ", visible(check.Status), width, visible(check.Name))
		indent := strings.Repeat(" ", len(head))
		_, _ = fmt.Fprintln(out, head+indented(check.Message, indent))
		if check.Hint != "" && (i+1 == len(checks) || checks[i+1].Hint != check.Hint) {
			_, _ = fmt.Fprintln(out, indent+"hint: "+indented(check.Hint, indent))
		}
	}
	return out.Flush()
}
