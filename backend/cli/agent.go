package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// agentOptions are the flags of agent.
type agentOptions struct {
	sandbox                  sandboxOptions
	tty                      ttyOptions
	resume                   string
	detach, storeKey, asJSON bool
	signIn                   bool
}

func agentCommand() *cobra.Command {
	var o agentOptions
	cmd := &cobra.Command{
		Use: "agent claude|codex|gemini|opencode [flags] [-- ARGS...]", Short: "Run a coding agent on a draft, with its own prompts off",
		Long: `Run a coding agent on a draft of the project, with its own prompts off.

It gets your settings and skills, and a placeholder for its key, which you are
asked for the first time. If you do not have the agent, it is installed in the
sandbox. Closing the terminal leaves it working, and so does Ctrl-P Ctrl-Q. When
it ends, you review.`,
		Example: `  draftbox agent claude
  draftbox agent codex --name fix -d -- "make the tests pass"
  draftbox agent --resume fix
  draftbox agent claude -- -p "update the changelog"
  draftbox agent claude --sign-in`,
		ValidArgsFunction: onlyFirst(completePresets, cobra.ShellCompDirectiveDefault),
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if o.signIn {
			return signInAgain(ctx, cmd, manager, args)
		}
		return o.run(ctx, cmd, manager, args)
	})
	flags := cmd.Flags()
	flags.StringVar(&o.resume, "resume", "", "return to the agent of sandbox `NAME`, or continue its conversation")
	flags.BoolVarP(&o.detach, "detach", "d", false, "print the sandbox's name and return at once")
	flags.BoolVar(&o.storeKey, "store-key", false, "store the agent's key from your environment as a secret")
	flags.BoolVar(&o.signIn, "sign-in", false, "only sign in to a subscription, or paste an API key")
	flags.BoolVar(&o.asJSON, "json", false, "with -d, print the sandbox as JSON")
	o.tty.register(cmd)
	o.sandbox.register(cmd)
	o.sandbox.registerTemplate(cmd)
	completeFlag(cmd, "resume", completeSandboxes)
	return cmd
}

// split returns the preset, which a resume has none of, and the agent's own arguments.
func (o *agentOptions) split(cmd *cobra.Command, args []string) (preset string, rest []string, err error) {
	own := args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		own, rest = args[:dash], args[dash:]
	}
	switch {
	case o.asJSON && !o.detach:
		return "", nil, usageError(cmd, "--json needs -d, since the output is the agent's")
	case len(own) > 1 || len(own) == 1 && o.resume != "":
		return "", nil, usageError(cmd, "unexpected argument %q", own[len(own)-1]).Hintf("Put what the agent is to get after --, and name no agent with --resume.")
	case o.resume == "" && len(own) == 0:
		return "", nil, usageError(cmd, "`draftbox agent` needs an agent").Hintf("Choose claude, codex, gemini or opencode, or return to one with --resume NAME.")
	case o.resume == "":
		return own[0], rest, exclusive(cmd, "detach", "no-tty")
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "resume", "detach", "store-key", "json", "tty", "no-tty":
		default:
			err = usageError(cmd, "--resume and --%s exclude each other", f.Name).Hintf("A sandbox keeps the settings that it was made with.")
		}
	})
	if err == nil {
		err = exclusive(cmd, "detach", "no-tty")
	}
	return "", rest, err
}

func (o *agentOptions) run(ctx context.Context, cmd *cobra.Command, manager *client.Client, args []string) error {
	preset, args, err := o.split(cmd, args)
	if err != nil {
		return err
	}
	console, err := o.tty.console(cmd, true)
	if err != nil {
		return err
	}
	request := api.StartAgent{Preset: preset}
	if o.resume == "" {
		request.Sandbox, err = o.sandbox.request(cmd)
	} else {
		var sandbox api.Sandbox
		if sandbox, err = manager.Sandbox(ctx, o.resume); err == nil && sandbox.Agent != nil {
			if request.Preset = sandbox.Agent.Preset; sandbox.Agent.Status != api.AgentFinished && len(args) == 0 && !o.detach {
				return joinAgent(ctx, manager, sandbox)
			}
		}
	}
	if err != nil {
		return err
	}
	console.tty = console.tty || o.detach
	var streams api.CreateRun
	console.describe(&streams)
	request.ResumeAgent = api.ResumeAgent{
		Args: api.Texts(args), Env: console.env(request.Sandbox.Env), Rows: streams.Rows, Cols: streams.Cols, Pipes: !streams.TTY, Stdin: streams.Stdin,
	}
	var warned []string
	if o.resume == "" {
		warned = warnAhead(ctx, manager, request.Sandbox)
	}
	owner := newOwner(manager, console)
	start := func() (api.Sandbox, error) {
		if o.resume != "" {
			return manager.ResumeAgent(ctx, o.resume, request.ResumeAgent)
		}
		defer showTransfer(ctx, manager, string(request.Sandbox.Project))()
		return showingSetup(ctx, manager, request.Sandbox, func() (api.Sandbox, error) { return manager.StartAgent(ctx, request) })
	}
	sandbox, err := whenUnlocked(ctx, manager, func() (api.Sandbox, error) { return withKey(ctx, manager, request.Preset, o.storeKey, start) })
	if err != nil {
		return err
	}
	if o.resume == "" {
		news := sandbox
		news.Warnings = slices.DeleteFunc(slices.Clone(news.Warnings), func(w api.Warning) bool { return slices.Contains(warned, w.Code) })
		reportStart(os.Stderr, news, isTerminal(os.Stderr))
	}
	switch {
	case o.asJSON:
		return printJSON(sandbox)
	case o.detach:
		return printLine(visible(sandbox.Name))
	case request.Pipes:
		return ownAgent(ctx, owner, sandbox)
	}
	say(os.Stderr, "%s is in sandbox %s; Ctrl-P Ctrl-Q, or closing the terminal, leaves it working", sandbox.Agent.Preset, sandbox.Name)
	return joinAgent(ctx, manager, sandbox)
}
