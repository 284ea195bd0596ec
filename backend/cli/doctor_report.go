package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/cli/report"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// A report must come even if the manager hangs. The checks may have to start a machine.
const startPatience, checksPatience = 30 * time.Second, 5 * time.Minute

func printReport(ctx context.Context, machine string, asJSON bool) (err error) {
	r := report.Gather(ctx, reportSource(ctx, machine))
	if asJSON {
		err = printJSON(r)
	} else {
		_, err = os.Stdout.WriteString(reportMarkdown(r))
	}
	if err == nil {
		say(os.Stderr, "nothing was sent. Read the report before you post it: secrets are masked, but names of files, hosts and sandboxes remain")
	}
	return err
}

func reportSource(ctx context.Context, machine string) (source report.Source) {
	if project, err := findProject(""); err == nil && !isTooWide(project) {
		source.Finder = program.Finder{project}
	}
	home, err := paths.Find()
	if err != nil {
		source.Checks = managerFailed(err)
		return source
	}
	manager := localClient(home)
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if _, err = manager.Info(starting); starting.Err() != nil {
		err = fmt.Errorf("it has not answered after %s", startPatience)
	}
	if source.Home = home; err != nil {
		source.Checks = managerFailed(err)
		return source
	}
	checking, cancel := context.WithTimeout(ctx, checksPatience)
	defer cancel()
	source.Manager, source.Checks = manager, examine(checking, manager, machine)
	return source
}

// reportMarkdown puts all but its own words in code fences, where nothing is a link, a mention or a heading.
func reportMarkdown(r report.Report) string {
	var out strings.Builder
	section := func(title, text string) {
		text, fence := cmp.Or(text, "none\n"), "```"
		for strings.Contains(text, fence) {
			fence += "`"
		}
		fmt.Fprintf(&out, "\n## %s\n\n%stext\n%s%[2]s\n", title, fence, text)
	}
	facts := func(list []report.Fact) string {
		var t table
		for _, fact := range list {
			t.row(fact.Name, fact.Value)
		}
		var text strings.Builder
		_ = t.write(&text)
		return text.String()
	}
	lines := func(list ...string) (text string) {
		for _, line := range list {
			text += only(line != "", visibleLine(line)+"\n")
		}
		return text
	}
	out.WriteString("# Draftbox report\n")
	section("Programs", facts(r.Programs))
	section("System", facts(r.System))
	var checks strings.Builder
	_ = writeChecks(&checks, r.Checks)
	section("Checks", checks.String())
	if r.Sandboxes != nil {
		section("Machines", facts(r.Machines))
		var counts []report.Fact
		for _, state := range slices.Sorted(maps.Keys(r.Sandboxes)) {
			counts = append(counts, report.Fact{Name: string(state), Value: strconv.Itoa(r.Sandboxes[state])})
		}
		section("Sandboxes", facts(counts))
	}
	if len(r.Notes) > 0 {
		section("Notes", lines(r.Notes...))
	}
	for _, log := range r.Logs {
		section("The end of "+log.Name, lines(log.Problem)+lines(log.Lines...))
	}
	return out.String()
}
