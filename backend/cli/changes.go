package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func changePath(change api.Change) string {
	if change.Kind == api.KindFolder {
		return quotePath(string(change.Path) + "/")
	}
	return quotePath(string(change.Path))
}

func writeNameStatus(w io.Writer, changes []api.Change) error {
	out := bufio.NewWriter(w)
	for _, change := range changes {
		_, _ = fmt.Fprintf(out, "%s\t%s\n", visible(change.Status), changePath(change))
	}
	return out.Flush()
}

func writeStat(w io.Writer, changes []api.Change) error {
	if len(changes) == 0 {
		return nil
	}
	var t table
	var total api.Lines
	for _, change := range changes {
		counted := change.Kind
		if lines := change.Lines; lines != nil && lines.Binary {
			counted = "binary"
		} else if lines != nil && change.Kind != api.KindFolder {
			counted = fmt.Sprintf("+%d -%d", lines.Added, lines.Deleted)
			total.Added, total.Deleted = total.Added+lines.Added, total.Deleted+lines.Deleted
		}
		t.row(change.Status, counted, changePath(change))
	}
	if err := t.write(w); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s, %s added, %d deleted\n", count(len(changes), "change"), count(total.Added, "line"), total.Deleted)
	return err
}

// reportLeftOut tells of the writes that are not among the changes.
func reportLeftOut(w io.Writer, changes api.Changes) {
	reportHeld(w, changes.Held, changes.Summary.Held, few)
	if n := changes.Summary.Ignored; n > 0 {
		say(w, "left out %s; `draftbox promote` copies such files out", count(n, "git-ignored file"))
	}
}

// reportCautions tells of flags, merges and overlaps, and only counts those past a screenful.
func reportCautions(w io.Writer, changes []api.Change) {
	var flags, merges, overlaps []string
	for _, c := range changes {
		for _, flag := range c.Flags {
			flags = append(flags, fmt.Sprintf("check %s: %s", changePath(c), flag.Message))
		}
		if c.Merges {
			merges = append(merges, changePath(c))
		}
		if len(c.AlsoIn) > 0 {
			overlaps = append(overlaps, fmt.Sprintf("%s is also changed in %s", changePath(c), some(c.AlsoIn, len(c.AlsoIn))))
		}
	}
	if len(merges) > 0 {
		say(w, "apply merges with the project's own edits: %s", some(merges, len(merges)))
	}
	sayFirst(w, overlaps, few, "more overlap")
	sayFirst(w, flags, 4*few, "more flag")
}

func sayFirst(w io.Writer, lines []string, limit int, more string) {
	for _, line := range lines[:min(len(lines), limit)] {
		say(w, "%s", line)
	}
	if len(lines) > limit {
		say(w, "%s; --json lists all", count(len(lines)-limit, more))
	}
}

// patchView writes a patch for a terminal, which its content must not drive.
type patchView struct {
	to     io.Writer
	colour bool

	// line is the start of one whose end has not come yet.
	line   []byte
	inHunk bool
}

func (v *patchView) Write(p []byte) (int, error) {
	var out strings.Builder
	for piece := range bytes.Lines(p) {
		if v.line = append(v.line, piece...); bytes.HasSuffix(piece, []byte("\n")) {
			out.WriteString(v.render())
		}
	}
	_, err := io.WriteString(v.to, out.String())
	return len(p), err
}

// flush writes a last line that has no end.
func (v *patchView) flush() (err error) {
	if len(v.line) > 0 {
		_, err = io.WriteString(v.to, v.render())
	}
	return err
}

// visibleLine is [visible] for a line of a file, whose tabs stay.
func visibleLine(line string) string {
	return rewrite(line, func(char string) string {
		if char == "\t" {
			return char
		}
		return escapeChar(char)
	})
}

// render takes the line.
func (v *patchView) render() string {
	const bold, red, green, cyan = "1", "31", "32", "36"
	line := strings.TrimSuffix(string(v.line), "\n")
	v.line = v.line[:0]
	style := ""
	switch {
	case strings.HasPrefix(line, "diff --git "):
		style, v.inHunk = bold, false
	case strings.HasPrefix(line, "@@ "):
		style, v.inHunk = cyan, true
	case !v.inHunk:
		style = bold
	case strings.HasPrefix(line, "+"):
		style = green
	case strings.HasPrefix(line, "-"):
		style = red
	}
	line = visibleLine(line)
	if !v.colour || style == "" {
		return line + "\n"
	}
	return "\x1b[" + style + "m" + line + "\x1b[m\n"
}

// reportCutOff follows a look at a draft, which has started its machine and so found out.
func reportCutOff(ctx context.Context, manager *client.Client, name string) {
	sandbox, _ := manager.Sandbox(ctx, name)
	for _, warning := range sandbox.Warnings {
		if warning.Code == api.WarningCutOff {
			sayWarning(os.Stderr, warning)
		}
	}
}
