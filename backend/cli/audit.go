package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// auditPage is the most that one request lists.
const auditPage = 1000

func auditCommand() *cobra.Command {
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use: "audit [NAME]", Short: "Show, verify or export the record of who did what",
		Long: `Show the last entries of the audit log, oldest first.

With NAME, show those of that sandbox, even if it has been removed.`,
		Example: `  draftbox audit
  draftbox audit verify
  draftbox audit export > audit.jsonl`,
		Args: takes("", 1), ValidArgsFunction: completeFirstSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if limit < 1 {
			return usageError(cmd, "--limit must be 1 or more")
		}
		name := strings.Join(args, "")
		entries, err := lastEntries(ctx, manager, name, limit)
		if api.IsCode(err, api.CodeNotFound) {
			return suggest(api.Errorf(api.CodeNotFound, "the audit log knows no sandbox %q", name).Hintf("See `draftbox audit`."),
				"draftbox audit ", name, []string{"verify", "export"})
		} else if err != nil {
			return err
		}
		if len(entries) == limit && entries[0].Seq > 1 && !cmd.Flags().Changed("limit") {
			say(os.Stderr, "these are the last %d entries; --limit shows more", limit)
		}
		header := []string{"SEQ", "TIME", "TYPE", "BY", "SANDBOX", "WHAT"}
		return printList(entries, asJSON, "no entries yet", header, func(e api.AuditEntry) []string {
			return []string{strconv.FormatInt(e.Seq, 10), formatTime(&e.Time), e.Type, e.Who(), cmp.Or(e.Sandbox, "-"), describeEntry(e)}
		})
	})
	cmd.Flags().IntVarP(&limit, "limit", "n", 200, "show the last `N` entries")
	jsonFlag(cmd, &asJSON)
	cmd.AddCommand(auditVerifyCommand(), auditExportCommand())
	return cmd
}

// describeEntry quotes a command for a shell, as runs does.
func describeEntry(e api.AuditEntry) string {
	run := strings.TrimSpace(e.Run + "  " + commandLine(api.Strings(e.Command)))
	e.Run, e.Command = "", nil
	return strings.TrimSpace(run + "  " + e.What())
}

// lastEntries returns them oldest first.
func lastEntries(ctx context.Context, manager *client.Client, name string, limit int) (entries []api.AuditEntry, _ error) {
	for before := int64(0); len(entries) < limit; before = entries[len(entries)-1].Seq {
		page, err := manager.Audit(ctx, name, before, min(limit-len(entries), auditPage))
		if err != nil {
			return nil, err
		}
		if entries = append(entries, page...); len(page) < auditPage {
			break
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

func auditVerifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "verify [FILE]", Short: "Check that no entry was edited, removed, moved or cut off",
		Long: `Check that no entry was edited, removed, moved or cut off. Exit 1 if one was.

With FILE, or - for stdin, check an export instead. That needs no manager.`,
		Args: takes("", 1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var verdict api.AuditVerdict
		if len(args) > 0 {
			verdict, err = verifyExport(args[0])
		} else {
			err = withManager(func(ctx context.Context, manager *client.Client, _ []string) (err error) {
				verdict, err = manager.VerifyAudit(ctx)
				return err
			})(cmd, args)
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			err = printJSON(verdict)
		case verdict.OK:
			err = printLine(verdict.Summary())
		default:
			fmt.Fprintln(os.Stderr, "draftbox: "+verdict.Summary())
			hint := fmt.Sprintf("Compare an earlier export or a backup, from entry %d on.", verdict.Faults[0].Seq)
			if verdict.Newer {
				hint = "Upgrade Draftbox, and verify it again."
			}
			sayHint(os.Stderr, hint)
		}
		if err == nil && !verdict.OK {
			return exitCode(1)
		}
		return err
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func verifyExport(path string) (api.AuditVerdict, error) {
	if path == "-" {
		return api.VerifyExport(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return api.AuditVerdict{}, api.Errorf(api.CodeNotFound, "cannot read the export: %v", err).Hintf("Name a file that `draftbox audit export` wrote.")
	}
	defer file.Close()
	return api.VerifyExport(file)
}

func auditExportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "export [--format jsonl|report]", Short: "Print the whole log, as JSON Lines or as a report",
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	formats := []string{api.ExportLines, api.ExportReport}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
		if format = strings.ToLower(format); !slices.Contains(formats, format) {
			return suggest(usageError(cmd, "--format must be jsonl or report"), "--format ", format, formats)
		}
		return manager.ExportAudit(ctx, format, os.Stdout)
	})
	cmd.Flags().StringVar(&format, "format", api.ExportLines, "the `FORMAT`: jsonl, which can be verified, or report")
	return cmd
}
