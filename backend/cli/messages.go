package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// few is how many names a message gives before it only counts.
const few = 5

// say prints one line of our own. Whatever it holds cannot drive the terminal.
func say(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, "draftbox:", visible(fmt.Sprintf(format, args...)))
}

func sayHint(w io.Writer, hint string) {
	if hint != "" {
		_, _ = fmt.Fprintln(w, "hint:", visible(hint))
	}
}

// indented is [visible] for text that is meant to have several lines.
func indented(text, indent string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = visible(line)
	}
	return strings.Join(lines, "\n"+indent)
}

func printError(w io.Writer, err error) {
	known, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok:
		say(w, "%v", err)
		return
	case known.Code == api.CodeInvalidProfile || known.Code == api.CodeUntrusted || known.Code == api.CodeSetupFailed || known.Code == api.CodeToolServerFailed:
		// These list a file's problems, one a line, or end with a command's output.
		_, _ = fmt.Fprintln(w, "draftbox:", indented(known.Detail, "  "))
	default:
		say(w, "%s", known.Detail)
	}
	sayHint(w, known.Hint)
}

// count gives a number with its noun.
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// some names the first few of total things.
func some(names []string, total int) string {
	names = names[:min(len(names), few)]
	list := strings.Join(names, ", ")
	if total > len(names) {
		list += fmt.Sprintf(" and %d more", total-len(names))
	}
	return list
}

// reportStart tells what is hidden from a new sandbox, and its warnings.
func reportStart(w io.Writer, sandbox api.Sandbox, repeated bool) {
	if len(sandbox.Hidden) > 0 {
		say(w, "hidden from the sandbox: %s", some(api.Strings(sandbox.Hidden), sandbox.Hides))
	}
	for _, warning := range sandbox.Warnings {
		if repeated || !warning.Repeated || warning.Code == api.WarningNoVolume {
			sayWarning(w, warning)
		}
	}
}

func sayWarning(w io.Writer, warning api.Warning) {
	say(w, "warning: %s", warning.Message)
	sayHint(w, warning.Hint)
}

func sayWarnings(w io.Writer, warnings []api.Warning) {
	for _, warning := range warnings {
		sayWarning(w, warning)
	}
}

// reportEnd tells what a run's exit code does not.
func reportEnd(w io.Writer, run api.Run) {
	for _, note := range run.Notes {
		say(w, "%s", note.Message)
		sayHint(w, cmp.Or(shellHint(run, note), note.Hint))
	}
	reportBlocked(w, run.Blocked)
	var denied []string
	for _, denial := range run.Denied {
		if !denial.Probe || codeOf(run) != 0 {
			denied = append(denied, denial.Name)
		}
	}
	if len(denied) > 0 {
		say(w, "denied system calls: %s", strings.Join(denied, ", "))
	}
}

func reportBlocked(w io.Writer, list []api.Blocked) {
	for _, b := range list {
		verb, times := "blocked", ""
		if b.DryRun {
			verb = "dry run: let through"
		}
		if b.Count > 1 {
			times = " (" + count(b.Count, "time") + ")"
		}
		say(w, "%s the %s %s%s: %s", verb, b.Kind, b.Action, times, b.Why)
		sayHint(w, b.Hint)
	}
}

// codeOf returns the exit code of an ended run.
func codeOf(run api.Run) exitCode {
	if run.ExitCode == nil {
		return exitFailed
	}
	return exitCode(*run.ExitCode)
}

// reportOutcome tells what became of a sandbox that was made for one run, and
// returns the exit code.
func reportOutcome(w io.Writer, name string, after api.AfterRun, run api.Run) exitCode {
	code, outcome := codeOf(run), run.Outcome
	if outcome == nil {
		return code
	}
	if applied := outcome.Applied; applied != nil {
		if len(applied.Applied) > 0 {
			say(w, "applied %s", count(len(applied.Applied), "change"))
		}
		reportHeld(w, applied.Held, applied.Summary.Held, few)
		if applied.MayHoldDeleted {
			say(w, "a deleted file may have moved to a hidden or git-ignored path, which only the sandbox has")
		}
	} else if after == api.AfterApply && code == 0 && outcome.Error == nil && outcome.Summary.Changes > 0 {
		say(w, "nothing was applied, because the command was interrupted")
		code = exitFailed
	}
	if after == api.AfterApply && codeOf(run) != 0 && outcome.Kept {
		say(w, "nothing was applied, because the command failed")
	}
	if outcome.Error != nil {
		printError(w, outcome.Error)
		if after == api.AfterApply && code == 0 {
			code = exitFailed
		}
	}
	if outcome.Kept {
		reportKept(w, name, *outcome)
	} else if after != api.AfterRemove {
		reportDropped(w, outcome.Summary)
	}
	return code
}

func reportKept(w io.Writer, name string, outcome api.Outcome) {
	holds := " with " + count(outcome.Summary.Changes, "change")
	if outcome.Summary.Commits {
		holds += " and new commits"
	} else if outcome.Error != nil && outcome.Summary.Changes == 0 {
		// The draft could not be judged, so the count means nothing.
		holds = ""
	}
	say(w, "kept sandbox %s%s", name, holds)
	_, _ = fmt.Fprintf(w, "  draftbox diff %[1]s\n  draftbox apply %[1]s\n", visible(name))
	if outcome.Summary.Commits {
		_, _ = fmt.Fprintf(w, "  draftbox apply %s --branch BRANCH    # the commits, in place of the files\n", visible(name))
	}
}

func reportDropped(w io.Writer, summary api.Summary) {
	var dropped []string
	if summary.Ignored > 0 {
		dropped = append(dropped, count(summary.Ignored, "git-ignored file"))
	}
	if summary.Held > 0 {
		dropped = append(dropped, count(summary.Held, "write")+" that apply leaves out")
	}
	if len(dropped) > 0 {
		say(w, "dropped %s; --keep keeps the sandbox", strings.Join(dropped, " and "))
	}
}

// reportHeld names at most limit of the writes that apply leaves out.
func reportHeld(w io.Writer, held []api.Held, total, limit int) {
	total, held = max(total, len(held)), held[:min(len(held), limit)]
	for _, h := range held {
		say(w, "left out %s: %s", quotePath(string(h.Path)), h.Reason)
	}
	if total > len(held) {
		say(w, "left out %s", count(total-len(held), "more path"))
	}
}

func reportConflicts(w io.Writer, changes []api.Change) {
	total := 0
	for _, change := range changes {
		if change.Conflict == "" {
			continue
		}
		if total++; total <= few {
			say(w, "conflict at %s: %s", changePath(change), change.Conflict)
		}
	}
	if total > few {
		say(w, "%s; --json lists all", count(total-few, "more conflict"))
	}
}
