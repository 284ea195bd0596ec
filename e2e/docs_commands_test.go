package e2e

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/draftbox-dev/draftbox/backend/cli"
)

// docsReference is generated from the command tree, and the tests of its generator run its examples.
const docsReference = "docs/commands.md"

// docsCalls returns the words of each command in a script.
func docsCalls(script string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	anything := &expand.Config{
		Env:       expand.FuncEnviron(func(string) string { return "1" }),
		CmdSubst:  func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, "1"); return err },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "1", nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && err == nil {
			var words []string
			if words, err = expand.Fields(anything, call.Args...); len(words) > 1 && words[0] == "sudo" {
				words = words[1:]
			}
			calls = append(calls, words)
		}
		return true
	})
	return calls, err
}

// docsFind is cobra's Find, for which a misspelt command is only an argument of its parent.
func docsFind(args []string) (*cobra.Command, []string, error) {
	cmd, rest, err := cli.Tree().Find(args)
	if err == nil && cmd.HasSubCommands() && len(rest) > 0 && docsWord.MatchString(rest[0]) && !strings.Contains(cmd.Use, " ") {
		err = fmt.Errorf("`%s` has no command %q", cmd.CommandPath(), rest[0])
	}
	cmd.InitDefaultHelpFlag()
	return cmd, rest, err
}

var (
	docsWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
	docsFlag = regexp.MustCompile(`(?:^|[ \[|])--([a-z][a-z0-9-]*)`)
	// docsEmbedded finds a command in a block that is no script.
	docsEmbedded = regexp.MustCompile(`(?m)(?:^\s*|\$\(|run: )((?:draftbox|make) [a-z-][^)\n]*)`)
)

// docsCheckLine parses a command line as the program would, and runs nothing.
func docsCheckLine(args []string) error {
	cmd, rest, err := docsFind(args)
	if err != nil {
		return err
	}
	if cmd.DisableFlagParsing {
		return docsCheckMention(args)
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if rest = cmd.Flags().Args(); cmd.Name() == "exec" && len(rest) > 0 {
		// Its flags go on after the sandbox's name.
		return cmd.ParseFlags(rest[1:])
	}
	if help, _ := cmd.Flags().GetBool("help"); help {
		return nil
	}
	return cmd.ValidateArgs(rest)
}

// docsCheckMention checks a synopsis or a part of a command line, whose arguments may be missing.
func docsCheckMention(args []string) error {
	cmd, rest, err := docsFind(args)
	if err != nil {
		return err
	}
	own, _, _ := strings.Cut(strings.Join(rest, " ")+" ", "-- ")
	for _, flag := range docsFlag.FindAllStringSubmatch(own, -1) {
		if cmd.Flags().Lookup(flag[1]) == nil && !docsServeTakes(cmd, flag[1]) {
			return fmt.Errorf("`%s` has no flag --%s", cmd.CommandPath(), flag[1])
		}
	}
	return nil
}

// docsServeTakes is for `serve`, which reads some flags itself and hands the rest to the manager.
func docsServeTakes(cmd *cobra.Command, flag string) bool {
	if cmd.Name() != "serve" {
		return false
	}
	manager, _ := os.ReadFile("../backend/cmd/draftboxd/main.go")
	return strings.Contains(cmd.Use, "--"+flag) || regexp.MustCompile(`flag\.\w+\((&[\w.]+, )?"`+flag+`"`).Match(manager)
}

func TestDocsCommandsExist(t *testing.T) {
	t.Parallel()
	makefile := "\n" + docsRead(t, "Makefile")
	counts := map[string]int{}
	for _, page := range slices.DeleteFunc(docsPages(t), func(p docsPage) bool { return p.path == docsReference }) {
		check := func(words []string, counted string, checkCLI func([]string) error) {
			switch {
			case len(words) < 2:
			case words[0] == "draftbox":
				counts[counted]++
				if err := checkCLI(words[1:]); err != nil {
					t.Errorf("%s: %s: %v", page.path, strings.Join(words, " "), err)
				}
			case words[0] == "make":
				// Targets come before variables, whose values may hold spaces.
				for _, target := range words[1:] {
					if !docsWord.MatchString(target) {
						break
					}
					if counts["make targets"]++; !regexp.MustCompile(`\n([\w-]+ )*` + target + `( [\w-]+)*:`).MatchString(makefile) {
						t.Errorf("%s: the Makefile has no target %s", page.path, target)
					}
				}
			}
		}
		for _, span := range page.spans {
			check(strings.Fields(span), "mentioned in text", docsCheckMention)
		}
		for _, block := range page.blocks {
			script, counted := block.text, "only parsed"
			if block.runs() {
				counted = "run"
			}
			switch block.language() {
			case "sh":
			case "console":
				script = ""
				for _, step := range block.steps() {
					script += step.command
				}
			case "given":
				continue
			default:
				for _, line := range docsEmbedded.FindAllStringSubmatch(block.text, -1) {
					check(strings.Fields(line[1]), counted, docsCheckMention)
				}
				continue
			}
			calls, err := docsCalls(script)
			if err != nil {
				t.Errorf("%s: %v in\n%s", page.path, err, script)
			}
			for _, words := range calls {
				check(words, counted, docsCheckLine)
			}
		}
	}
	if t.Log(counts); len(counts) < 4 {
		t.Error("a kind of example was never found")
	}
}

func TestDocsChecksCatchMistakes(t *testing.T) {
	t.Parallel()
	for line, wrong := range map[string]bool{
		"run --rm -- ls --colour": false, "run --remove -- ls": true, "runn": true, "snap make work": true,
		"exec work -d -- ls --all": false, "exec work --daemon -- ls": true, "serve --at-login": false, "serve --port 1": false, "serve --at-boot": true,
	} {
		for name, check := range map[string]func([]string) error{"line": docsCheckLine, "mention": docsCheckMention} {
			if err := check(strings.Fields(line)); (err != nil) != wrong {
				t.Errorf("%q as a %s: %v", line, name, err)
			}
		}
	}
}
