package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/help"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// sandboxOptions are the flags that run and create share.
type sandboxOptions struct {
	// plain holds those that the manager gets as they were typed.
	plain                api.CreateSandbox
	project, workdir     string
	noProject, noNet     bool
	noSetup, redoSetup   bool
	env, mounts, include []string
}

func (o *sandboxOptions) register(cmd *cobra.Command) {
	help.Share(cmd, "Flags of a new sandbox", func() { o.define(cmd) })
}

func (o *sandboxOptions) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.plain.Name, "name", "", "the sandbox's `NAME` (default: a made-up one)")
	flags.StringVar(&o.plain.Profile, "profile", "", "a `PROFILE`: a file if it holds a / or ends in .yaml or .yml, else a name (default: the project's, or standard)")
	projectFlag(cmd, &o.project)
	flags.BoolVar(&o.noProject, "no-project", false, "start with an empty draft")
	flags.StringVarP(&o.workdir, "workdir", "w", "", "the `DIR` in which commands start: absolute in the sandbox, or relative to the current folder (default: the current folder)")
	flags.StringArrayVarP(&o.env, "env", "e", nil, "set a variable as `K=V`, or pass yours on as K (repeatable)")
	flags.StringArrayVar(&o.mounts, "mount", nil, "show a host path, as `HOST:GUEST[:ro|rw]`; HOST may be relative or start with ~/ (repeatable)")
	flags.StringVar(&o.plain.CPU, "cpu", "", "at most `N` cores, such as 1.5")
	flags.StringVar(&o.plain.Memory, "mem", "", "at most this `SIZE` of memory, such as 256m")
	flags.IntVar(&o.plain.Pids, "pids", 0, "at most `N` processes and threads")
	flags.StringVar(&o.plain.Disk, "disk", "", "at most this `SIZE` of writes, such as 2g")
	flags.StringVar(&o.plain.Timeout, "timeout", "", "end a run after this `DURATION`, such as 10m")
	flags.StringVar(&o.plain.TTL, "ttl", "", "remove the sandbox, changes and all, after this `DURATION`")
	flags.StringVar(&o.plain.Net, "net", "", "the network `MODE`: none, listed, ask or public")
	flags.StringArrayVar(&o.plain.Allow, "allow", nil, "allow `HOST[:PORT]`, *.DOMAIN, or with \"packages\" your package managers' hosts (repeatable)")
	flags.StringArrayVar(&o.plain.AddHosts, "add-host", nil, "resolve a name as `HOST:ADDRESS`; it must still be allowed (repeatable)")
	flags.BoolVar(&o.noNet, "no-net", false, "the same as --net none")
	flags.BoolVar(&o.plain.DryRun, "dry-run", false, "run the commands that the rules would hold or deny, and list them")
	flags.StringVar(&o.plain.Base, "base", "", "the `KIND` of base, frozen or live (default: frozen, but live for a run without --keep on the machine local)")
	flags.StringVar(&o.plain.From, "from", "", "start from this `REF`, without your uncommitted work")
	flags.StringArrayVar(&o.include, "include", nil, "carry this git-ignored `PATH` of the project, whatever its size (repeatable)")
	flags.StringVar(&o.plain.Image, "image", "", "the `IMAGE`, which is pulled if it is missing (default: the profile's, or host)")
	completeFlag(cmd, "image", completeImages)
	flags.BoolVar(&o.noSetup, "no-setup", false, "start without the profile's setup")
	flags.BoolVar(&o.redoSetup, "redo-setup", false, "run setup even if its result is cached")
	machineFlag(cmd, &o.plain.Machine, "the profile's, else ")
	flags.StringVar(&o.plain.Driver, "driver", "", "the `DRIVER`; bwrap is the only one")
	secretFlag(cmd, &o.plain.Secrets)
	toolFlag(cmd, &o.plain.Tools)
}

func (o *sandboxOptions) request(cmd *cobra.Command) (request api.CreateSandbox, err error) {
	request = o.plain
	if err := exclusive(cmd, "project", "no-project"); err != nil {
		return request, err
	}
	if err := exclusive(cmd, "no-setup", "redo-setup"); err != nil {
		return request, err
	} else if o.noSetup {
		request.SetupMode = api.SetupSkip
	} else if o.redoSetup {
		request.SetupMode = api.SetupAgain
	}
	if cmd.Flags().Changed("pids") && request.Pids < 1 {
		return request, usageError(cmd, "--pids is %d, but must be at least 1", request.Pids)
	}
	if o.noNet {
		if request.Net != "" && request.Net != "none" {
			return request, usageError(cmd, "--no-net and --net %s exclude each other", request.Net)
		}
		request.Net = "none"
	}
	if request.Profile, err = profileRef(request.Profile); err != nil {
		return request, err
	}
	for _, mount := range o.mounts {
		if mount, err = absoluteMount(mount); err != nil {
			return request, err
		}
		request.Mounts = append(request.Mounts, api.Text(mount))
	}
	project := ""
	if o.noProject && request.Template != "" {
		return request, usageError(cmd, "--no-project and --template exclude each other")
	}
	// A template brings its own.
	if !o.noProject && (request.Template == "" || o.project != "") {
		if project, err = findProject(o.project); err != nil {
			return request, err
		}
	}
	// A current folder that is gone lies in no project.
	dir, _ := currentDir()
	request.Project, request.CallerDir = api.Text(project), api.Text(dir)
	if o.workdir != "" {
		request.Workdir = api.Text(cmp.Or(startDir(project, dir, o.workdir), "."))
	}
	if request.Template == "" {
		request.DefaultMachine = preferredMachine()
	}
	request.Include = api.Texts(o.include)
	request.Env, request.HostEnv = api.Texts(o.env), hostEnv()
	return request, nil
}

func createCommand() *cobra.Command {
	var options sandboxOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use: "create [NAME]", Short: "Make a sandbox for many commands, and print its name",
		Example: `  draftbox create work --mem 2g
  draftbox exec work -- make test`,
		Args: takes("", 1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if len(args) > 0 {
			if name := options.plain.Name; name != "" && name != args[0] || cmd.ArgsLenAtDash() == 0 {
				return usageError(cmd, "unexpected argument %q", args[0]).Hintf("`draftbox create` takes one name, and `draftbox exec` runs a command.")
			}
			options.plain.Name = args[0]
		}
		request, err := options.request(cmd)
		if err != nil {
			return err
		}
		sandbox, err := createSandbox(ctx, manager, request)
		if err != nil {
			return err
		}
		reportStart(os.Stderr, sandbox, true)
		if asJSON {
			return printJSON(sandbox)
		}
		return printLine(visible(sandbox.Name))
	})
	options.register(cmd)
	options.registerTemplate(cmd)
	cmd.Flags().BoolVar(&options.plain.Serial, "serial", false, "run one command at a time, and queue the rest")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// hostEnv is the caller's environment as the manager is sent it.
func hostEnv() []api.Text {
	return api.Texts(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, api.PassphraseVar+"=") }))
}
