package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func policyCommand() *cobra.Command {
	return parent("policy", "Try an action against the rules", policyTestCommand())
}

func policyTestCommand() *cobra.Command {
	var request api.PolicyTest
	var profile, project string
	var noProject, asJSON bool
	cmd := &cobra.Command{
		Use: "test [flags] -- CMD...", Short: "Say whether a command would be allowed, asked about or denied, and why",
		Long: `Say whether a command or a connection would be allowed, asked about or denied,
by which rule, and why. Nothing runs, and the exit code is 0 for all three.
A single CMD with spaces or a shell's signs in it is read as a line for bash.`,
		Example: `  draftbox policy test -- git push
  draftbox policy test --profile strict -- 'git diff | grep md'
  draftbox policy test --connect example.com:443`,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, argv []string) error {
		if (len(argv) == 0) == (request.Connect == "") {
			return usageError(cmd, "`%s` needs either a command or --connect", cmd.CommandPath())
		}
		for _, flags := range [][]string{{"sandbox", "profile"}, {"sandbox", "project", "no-project"}} {
			if err := exclusive(cmd, flags...); err != nil {
				return err
			}
		}
		ref, err := profileRef(profile)
		if err != nil {
			return err
		}
		dir, err := currentDir()
		if err == nil && !noProject && request.Sandbox == "" {
			project, err = findProject(project)
		}
		if err != nil {
			return err
		}
		request.Command, request.Profile, request.Project, request.CallerDir = api.Texts(argv), api.Text(ref), api.Text(project), api.Text(dir)
		decision, err := manager.TestPolicy(ctx, request)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(decision)
		}
		return printDecision(decision)
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&profile, "profile", "", "a profile's `NAME` or file (default: the project's)")
	flags.StringVar(&request.Sandbox, "sandbox", "", "use the rules and grants of the sandbox `NAME`")
	flags.StringVar(&request.Connect, "connect", "", "judge a connection to `HOST:PORT`, and no command")
	projectFlag(cmd, &project)
	flags.BoolVar(&noProject, "no-project", false, "leave out the project's draftbox.yaml and grants")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printDecision(d api.PolicyDecision) error {
	if err := printLine(visible(d.Decision + " " + string(d.Action))); err != nil {
		return err
	}
	t := new(table)
	t.field("  rule", d.Rule)
	t.field("  why", d.Why)
	t.field("  profile", d.Profile)
	t.field("  grants", d.Grants...)
	return t.write(os.Stdout)
}
