//go:build unix

package cli

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

func TestEveryCommandHasHelp(t *testing.T) {
	summary := regexp.MustCompile(`^[A-Z].{8,88}[^.]$`)
	for _, cmd := range allCommands(Tree()) {
		page := help.Of(cmd)
		if !summary.MatchString(cmd.Short) {
			t.Errorf("%s: the summary %q is not one short line, with a capital and no full stop", page.Path, cmd.Short)
		}
		for _, list := range page.Flags {
			for _, flag := range list.Items {
				if !regexp.MustCompile(`^(-\w, )?--[a-z0-9-]+( \S*[A-Z]\S*)?$`).MatchString(flag.Name) || flag.Text == "" {
					t.Errorf("%s: %q needs a text, and its value a name in capitals", page.Path, flag.Name)
				}
			}
		}
		page.Examples, page.Usage = nil, nil
		for line := range strings.Lines(page.String()) {
			if len(line) > len("\n")+80 {
				t.Errorf("%s: a line is too wide: %s", page.Path, line)
			}
		}
	}
	for name := range strings.FieldsSeq("agent run exec shell create diff apply undo discard sync snap fork cp port allow approve secret image machine mcp doctor") {
		if cmd, _, _ := Tree().Find([]string{name}); cmd.Name() != name || cmd.Example == "" {
			t.Errorf("%s has no example", name)
		}
	}
}

func TestHelpLeadsWithTheFirstSteps(t *testing.T) {
	w := newWorld(t)
	screen := strings.SplitN(w.command("--help").start().exits(0).stdout.String(), "\n", 24)[:23]
	contains(t, strings.Join(screen, "\n"), "First steps:\n", "draftbox agent claude", "draftbox apply NAME", "Run something:\n  agent ")
	contains(t, w.command("run", "-h").start().exits(0).stdout.String(), "Flags:\n  --rm  ", "Flags of a new sandbox:\n  --name NAME")
}

// callsIn returns the arguments of each draftbox in a script. What another command would print stands as a run's id.
func callsIn(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "example")
	must(t, err)
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "draftbox" {
			continue
		}
		args, err := expand.Fields(&expand.Config{CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, "run_1")
			return err
		}}, call.Args[1:]...)
		must(t, err)
		calls = append(calls, args)
	}
	return calls
}

// Much is checked only once a command runs, so each example is run, up to where it needs the manager.
func TestEveryExampleIsTaken(t *testing.T) {
	w := newWorld(t)
	must(t, os.Mkdir(w.home+"/shop", 0o700))
	for _, file := range []string{"rootfs.tar.gz", "fixtures"} {
		must(t, os.WriteFile(w.project+"/src/"+file, nil, 0o600))
	}
	for _, cmd := range allCommands(Tree()) {
		calls := callsIn(t, cmd.Example)
		path := strings.Fields(cmd.CommandPath())[1:]
		if cmd.Example != "" && !slices.ContainsFunc(calls, func(args []string) bool { return slices.Equal(args[:min(len(path), len(args))], path) }) {
			t.Errorf("no example of %s uses it", cmd.CommandPath())
		}
		for _, args := range calls {
			p := w.command(args...)
			err := p.Run()
			if said := p.stdout.String() + p.stderr.String(); err != nil && !strings.Contains(said, " is not beside ") && !strings.Contains(said, "there is no display") {
				t.Errorf("%s: the example %q is refused: %s", cmd.CommandPath(), args, said)
			}
		}
	}
}
