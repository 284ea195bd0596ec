package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// picker asks which changes to apply or discard, as `git add -p` does.
type picker struct {
	verb    string
	name    string
	answers *bufio.Scanner
	to      io.Writer
	colour  bool
	// echo ends each question's line, where no terminal does.
	echo bool
	// patch returns the patch of one file.
	patch func(path string) (string, error)

	chosen api.Selection
	// whole holds the paths that were chosen with all their hunks.
	whole map[api.Text]bool
}

var errQuit = errors.New("quit")

// choose returns what the user picked, which may be nothing, held to the revisions that were shown.
func choose(ctx context.Context, manager *client.Client, verb, name, review string, paths []string) (_ api.Selection, chosen bool, _ error) {
	changes, err := manager.ChangesAt(ctx, name, review, true, paths...)
	if err != nil {
		return api.Selection{}, false, err
	}
	p := &picker{
		verb: verb, name: name, answers: bufio.NewScanner(os.Stdin), to: os.Stderr, colour: colourful(os.Stderr), echo: !isTerminal(os.Stdin),
		chosen: api.Selection{Review: changes.Review}, whole: map[api.Text]bool{},
		patch: func(path string) (string, error) {
			var text strings.Builder
			err := manager.DiffAt(ctx, name, changes.Review, &text, path)
			return text.String(), err
		},
	}
	if err := p.pick(changes.Changes); err != nil && !errors.Is(err, errQuit) {
		return api.Selection{}, false, err
	}
	if verb == verbApply {
		p.widen(changes.Changes, paths)
		reportLeftOut(p.to, changes)
	}
	return p.chosen, len(p.chosen.Revisions) > 0, nil
}

func within(path, dir api.Text) bool {
	return path == dir || strings.HasPrefix(string(path), string(dir)+"/")
}

func (p *picker) pick(changes []api.Change) error {
	// In this order, what a folder holds follows it directly.
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b api.Change) int {
		return strings.Compare(strings.ReplaceAll(string(a.Path), "/", "\x00"), strings.ReplaceAll(string(b.Path), "/", "\x00"))
	})
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && within(changes[n].Path, changes[0].Path) {
			n++
		}
		if err := p.pickPath(changes[:n]); err != nil {
			return err
		}
		changes = changes[n:]
	}
	return nil
}

// pickPath takes the changes at and beneath one path, all of which naming it would select.
func (p *picker) pickPath(changes []api.Change) error {
	first := changes[0]
	if first.Kind == api.KindFolder && first.Status == api.Modified && len(changes) > 1 {
		if err := p.pick(changes[1:]); err != nil {
			return err
		}
		if slices.ContainsFunc(changes[1:], func(c api.Change) bool { return !p.whole[c.Path] }) {
			say(p.to, "passed over the mode of %s, which goes only with all that it holds", changePath(first))
			return nil
		}
		changes = changes[:1]
	}
	if p.verb == verbApply && slices.ContainsFunc(changes, func(c api.Change) bool { return c.Conflict != "" }) {
		reportConflicts(p.to, changes)
		say(p.to, "passed over %s; `draftbox diff %s --conflicts` shows why", changePath(first), p.name)
		return nil
	}
	header, hunks, err := p.load(changes)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(p.to)
	if err := writeNameStatus(p.to, changes); err != nil {
		return err
	}
	view := &patchView{to: p.to, colour: p.colour}
	_, _ = io.WriteString(view, header)
	if first.Modes != "" {
		say(p.to, "the mode goes from %s", strings.Replace(first.Modes, " ", " to ", 1))
	}
	what := "hunk"
	if len(hunks) == 0 || len(changes) > 1 || first.Status != api.Modified || first.Kind != api.KindFile || !strings.Contains(header, "\n--- ") ||
		strings.Contains(header, "\ndeleted file mode ") {
		what, hunks = wholeChange(changes), []string{strings.Join(hunks, "")}
	}
	taken, err := p.pickHunks(view, changes, what, hunks)
	switch {
	case len(taken) == 0:
		return err
	case len(taken) < len(hunks):
		p.chosen.Hunks = append(p.chosen.Hunks, api.Hunks{Path: first.Path, Revision: first.Revision, Hunks: taken})
	default:
		p.chosen.Paths = append(p.chosen.Paths, first.Path)
	}
	for _, c := range changes {
		p.chosen.Revisions, p.whole[c.Path] = append(p.chosen.Revisions, c.Revision), len(taken) == len(hunks)
	}
	return err
}

// load cuts a path's patch before each hunk. What is binary has none to show.
func (p *picker) load(changes []api.Change) (header string, hunks []string, _ error) {
	if slices.ContainsFunc(changes, isBinary) {
		return "", nil, nil
	}
	text, err := p.patch(string(changes[0].Path))
	if len(changes) == 1 && changes[0].Kind == api.KindFolder {
		text = ""
	}
	// Every line of content starts with a mark, so this can only start a hunk.
	parts := strings.Split(text, "\n@@ ")
	for i := range parts {
		if i > 0 {
			parts[i-1], parts[i] = parts[i-1]+"\n", "@@ "+parts[i]
		}
	}
	return parts[0], parts[1:], err
}

func isBinary(c api.Change) bool { return c.Lines != nil && c.Lines.Binary }

func wholeChange(changes []api.Change) string {
	switch first := changes[0]; {
	case len(changes) > 1:
		return "replacement"
	case first.Status == api.Deleted:
		return "deletion"
	case first.Status == api.Added && isBinary(first):
		return "new binary file"
	case first.Status == api.Added:
		return "new " + first.Kind
	case isBinary(first):
		return "binary change"
	}
	return "change"
}

// widen names each folder whose changes were all chosen, so that a folder that
// the draft deleted goes with its files. It stays within the paths that were listed.
func (p *picker) widen(changes []api.Change, listed []string) {
	partly := map[api.Text]bool{}
	for _, c := range changes {
		for i := range len(c.Path) + 1 {
			if !p.whole[c.Path] && (i == len(c.Path) || c.Path[i] == '/') {
				partly[c.Path[:i]] = true
			}
		}
	}
	for n, path := range p.chosen.Paths {
		for i := range len(path) {
			dir := path[:i]
			if path[i] == '/' && !partly[dir] && (len(listed) == 0 || slices.ContainsFunc(listed, func(l string) bool { return within(dir, api.Text(l)) })) {
				p.chosen.Paths[n] = dir
				break
			}
		}
	}
	p.chosen.Paths = slices.Compact(p.chosen.Paths)
}
