package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const anApproval = "the id of an approval"

// literal is [visible] for what a person is to judge: it also escapes all that
// is not ASCII, so that no letter can pass for another. That suits JSON too.
func literal(s string) string {
	var out strings.Builder
	for _, r := range visible(s) {
		if r < 0x80 {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func approvalsCommand() *cobra.Command {
	var watching, missed, all, asJSON bool
	cmd := &cobra.Command{
		Use: "approvals [NAME]", Short: "List what waits for your answer",
		Long: `List what waits for your answer, in one sandbox or in all.

A connection or a command waits only while somebody watches. Otherwise it is
refused at once and kept as missed, and you can still approve it for next time.`,
		Example: `  draftbox approvals --watch
  draftbox approvals --missed`,
		Args: takes("", 1), ValidArgsFunction: completeSandbox,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "missed", "all") },
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		sandbox, state, none := strings.Join(args, ""), api.ApprovalWaiting, "nothing waits; --missed lists what was refused for lack of an answer"
		if missed {
			state, none = api.ApprovalMissed, "nothing was missed"
		} else if all {
			state, none = "all", "nothing has been asked"
		}
		if watching {
			return watchApprovals(ctx, manager, sandbox, state, asJSON)
		}
		list, err := manager.Approvals(ctx, state, sandbox)
		if err != nil {
			return err
		}
		return printList(list, asJSON, none, []string{"ID", "STATE", "SANDBOX", "KIND", "ASKED", "ACTION"}, func(a api.Approval) []string {
			return []string{a.ID, a.State, cmp.Or(a.Sandbox, "-"), a.Kind, ago(a.CreatedAt), literal(string(a.Action))}
		})
	})
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "stay, so that questions wait for you, and print each as it comes")
	cmd.Flags().BoolVar(&missed, "missed", false, "list what was refused for lack of an answer")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list the missed and the answered ones too")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// watchApprovals prints what waits, and what comes to be in the given state.
func watchApprovals(ctx context.Context, manager *client.Client, sandbox, state string, asJSON bool) error {
	w, err := startWatch(ctx, manager, sandbox)
	if err != nil {
		return err
	}
	return w.follow(ctx, func(connected bool) {
		if connected {
			say(os.Stderr, "watching; answer with `draftbox approve ID` or `draftbox deny ID` in another terminal")
		} else {
			say(os.Stderr, "the manager has stopped; waiting for the next")
		}
	}, func(a api.Approval) error {
		switch {
		case a.State != api.ApprovalWaiting && a.State != state && state != "all":
			if !asJSON {
				say(os.Stderr, "%s was %s: %s", a.ID, a.State, literal(string(a.Action)))
			}
			return nil
		case asJSON:
			line, err := json.Marshal(a)
			if err != nil {
				return err
			}
			// DEL is the one control character that Marshal leaves and JSON spells differently.
			return printLine(literal(strings.ReplaceAll(string(line), "\x7f", `\u007f`)))
		}
		return printApproval(a)
	})
}

func printApproval(a api.Approval) error {
	asker := a.AskedBy
	if a.AskedAs != nil {
		asker = strings.Join(strings.Fields(fmt.Sprint(a.AskedAs.Role, " ", a.AskedAs.Name, " ", a.AskedBy)), " ")
	}
	t := table{{a.ID, a.State}}
	for _, field := range [][2]string{
		{a.Kind, string(a.Action)}, {"sandbox", a.Sandbox}, {"project", string(a.Project)}, {"asked by", asker}, {"rule", a.Rule}, {"why", a.Why},
		{"its note", string(a.Note)}, {"would grant", strings.Join(a.Grants, ", ")}, {"scopes", strings.Join(a.Scopes, ", ")}, {"until", formatTime(a.ExpiresAt)},
	} {
		t.field("  "+field[0], literal(field[1]))
	}
	if a.Review != "" {
		t.field("  see", "draftbox diff "+a.Sandbox+" --review "+a.Review)
	}
	return t.write(os.Stdout)
}

func approveCommand() *cobra.Command {
	scopes := []string{api.ScopeOnce, api.ScopeSandbox, api.ScopeProject, api.ScopeAlways}
	answer := api.Answer{Decision: api.Approve}
	var always, project bool
	cmd := answerCommand("approve", "Let what waits go on, or what was missed through next time", &answer)
	cmd.Example = `  draftbox approve ID
  draftbox approve ID --scope project`
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if answer.Scope = strings.ToLower(strings.TrimSpace(answer.Scope)); !slices.Contains(scopes, answer.Scope) {
			return suggest(usageError(cmd, "--scope must be once, sandbox, project or always"), "--scope ", answer.Scope, scopes)
		}
		err := exclusive(cmd, "scope", "project", "always")
		if always {
			answer.Scope = api.ScopeAlways
		} else if project {
			answer.Scope = api.ScopeProject
		}
		return err
	}
	cmd.Flags().StringVar(&answer.Scope, "scope", api.ScopeOnce, "the `SCOPE`: once, or a grant for the sandbox, the project or always")
	cmd.Flags().BoolVar(&project, "project", false, "the same as --scope project")
	cmd.Flags().BoolVar(&always, "always", false, "the same as --scope always")
	return cmd
}

func denyCommand() *cobra.Command {
	answer := api.Answer{Decision: api.Deny}
	cmd := answerCommand("deny", "Refuse what waits, or dismiss what was missed", &answer)
	cmd.Example = `  draftbox deny ID --reason "use the mirror"`
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "a `TEXT` that the agent gets to read")
	return cmd
}

func answerCommand(verb, short string, answer *api.Answer) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: verb + " ID...", Short: short, Args: takes(anApproval, many), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return forEach(args, func(id string) error {
				a, err := manager.Answer(ctx, strings.TrimSpace(id), *answer)
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(a)
				case a.State == api.ApprovalDenied:
					say(os.Stderr, "denied: %s", literal(string(a.Action)))
				default:
					say(os.Stderr, "approved (%s): %s", answer.Scope, literal(string(a.Action)))
				}
				return nil
			})
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
