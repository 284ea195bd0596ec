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
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func doctorCommand() *cobra.Command {
	var asJSON, asReport bool
	var machine string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that sandboxes work here, and say how to fix what does not",
		Long: `Check that sandboxes work here, with a real one, and say how to fix what does not.

It starts a machine that is off, but never makes the VM. It exits with 1 if a
check fails, unless it was asked for a report.

A report is Markdown, with versions, the system, the checks and the ends of the
logs. Secrets are masked, but read it before you post it. It is sent nowhere, and
is made even if the manager cannot start.`,
		Example: `  draftbox doctor
  draftbox doctor --report > report.md`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if machine = cmp.Or(machine, preferredMachine()); asReport {
				return printReport(cmd.Context(), machine, asJSON)
			}
			home, err := paths.Find()
			if err != nil {
				return printChecks(managerFailed(err), asJSON)
			}
			return printChecks(examine(cmd.Context(), localClient(home), machine), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asReport, "report", false, "print a bug report")
	machineFlag(cmd, &machine, "")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func examine(ctx context.Context, manager *client.Client, machine string) []api.Check {
	// The checks need no project.
	project, _ := findProject("")
	checks, err := manager.Doctor(ctx, api.Doctor{HostEnv: hostEnv(), Project: api.Text(project), Machine: machine})
	if err != nil {
		return managerFailed(err)
	}
	return checks
}

func managerFailed(err error) []api.Check {
	failed := api.Check{Name: "manager", Status: api.CheckFail, Message: err.Error()}
	if known, ok := errors.AsType[*api.Error](err); ok {
		failed.Hint = known.Hint
	}
	return []api.Check{failed}
}

func printChecks(checks []api.Check, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(checks)
	} else {
		err = writeChecks(os.Stdout, checks)
	}
	failed := slices.ContainsFunc(checks, func(c api.Check) bool { return c.Status == api.CheckFail })
	switch {
	case err != nil || asJSON || !isTerminal(os.Stderr):
	case failed:
		say(os.Stderr, "if the hint does not help, `draftbox doctor --report` prints a bug report")
	default:
		say(os.Stderr, "next, in a project: `draftbox agent claude`, or `draftbox run -- CMD`")
	}
	if err == nil && failed {
		return exitCode(1)
	}
	return err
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
