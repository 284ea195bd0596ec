package cli

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func initCommand() *cobra.Command {
	var named, rootfs string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a commented draftbox.yaml to the project",
		Example: `  draftbox init
  draftbox init --rootfs rootfs.tar.gz`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			project, err := findProject(named)
			if err != nil {
				return err
			}
			file, err := initProject(ctx, manager, project, rootfs)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(file)
			case file.Created:
				say(os.Stderr, "wrote %s", file.Path)
			default:
				say(os.Stderr, "%s is there already, and was left as it is", file.Path)
			}
			return nil
		}),
	}
	projectFlag(cmd, &named)
	jsonFlag(cmd, &asJSON)
	cmd.Flags().StringVar(&rootfs, "rootfs", "", "import this `TAR` as the project's image")
	return cmd
}

func trustCommand() *cobra.Command {
	var named string
	var revoke, asJSON bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Let the project's draftbox.yaml set anything, until it changes",
		Long: `Trust the present content of the project's draftbox.yaml. Read it first:
a trusted file can mount your folders and pass on your variables.`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "revoke", "json") },
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			project, err := findProject(named)
			if err != nil {
				return err
			}
			if revoke {
				if err = manager.Distrust(ctx, project); err == nil {
					say(os.Stderr, "the draftbox.yaml of %s is not trusted now", project)
				}
				return err
			}
			file, err := manager.Trust(ctx, project)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(file)
			}
			say(os.Stderr, "trusted %s as it is now", file.Path)
			return nil
		}),
	}
	projectFlag(cmd, &named)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func profileCommand() *cobra.Command {
	show := loadCommand("show", "Show a profile, with all that it extends", func(profile api.Profile) error {
		return describeProfile(profile).write(os.Stdout)
	})
	check := loadCommand("check", "Check a profile, and name each problem", func(profile api.Profile) error {
		return printLine(visible("ok: " + profile.Name + " (" + string(profile.Source) + ")"))
	})
	return parent("profile", "List, show and check profiles", profileLsCommand(), show, check)
}

func profileLsCommand() *cobra.Command {
	return listing[api.Profile]{
		short: "List the built-in profiles and your own", fetch: (*client.Client).Profiles, none: "no profiles",
		header: []string{"NAME", "SOURCE", "DESCRIPTION"},
		row:    func(p api.Profile) []string { return []string{p.Name, string(p.Source), p.Description} },
	}.command()
}

// loadCommand returns a command that loads one profile and shows it.
func loadCommand(verb, short string, show func(api.Profile) error) *cobra.Command {
	var named string
	var asJSON bool
	cmd := &cobra.Command{
		Use: verb + " [NAME|FILE]", Short: short, Args: takes("", 1),
		Long:    short + ".\nWithout an argument it is the one that the project's sandboxes get.",
		Example: "  draftbox profile " + verb + " strict\n  draftbox profile " + verb + " ./job.yaml",
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			request, err := profileRequest(named, args)
			if err != nil {
				return err
			}
			profile, err := manager.CheckProfile(ctx, request)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(profile)
			}
			return show(profile)
		}),
	}
	projectFlag(cmd, &named)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func profileRequest(named string, args []string) (api.CheckProfile, error) {
	if len(args) == 0 {
		project, err := findProject(named)
		return api.CheckProfile{Project: api.Text(project)}, err
	}
	ref, err := profileRef(args[0])
	return api.CheckProfile{Profile: api.Text(ref)}, err
}

func describeProfile(p api.Profile) *table {
	t := new(table)
	t.field("name", p.Name)
	t.field("description", p.Description)
	t.field("source", string(p.Source))
	t.field("machine", p.Machine)
	t.field("image", p.Image)
	t.field("net", p.Net)
	t.field("allow", p.Allow...)
	t.field("draft", draftMode(p.ReadOnly))
	t.field("seccomp", p.Seccomp)
	describeLimits(t, p.Limits, "default")
	if p.Serial {
		t.field("serial", "yes")
	}
	describeMounts(t, p.Mounts)
	t.field("env", api.Strings(p.Env)...)
	t.field("secrets", p.Secrets...)
	t.field("entrypoint", commandLine(api.Strings(p.Entrypoint)))
	t.field("hide", strings.Join(p.Hide, ", "))
	if rules := p.Commands; rules != nil {
		t.field("commands.allow", inLines(rules.Allow)...)
		t.field("commands.ask", rules.Ask...)
		t.field("commands.deny", rules.Deny...)
		t.field("commands.default", rules.Default)
		t.field("built-in asks", inLines(rules.BuiltIn)...)
	}
	describeTools(t, p.Tools)
	t.field("policy", api.Strings(p.Policies)...)
	t.field("setup", p.Setup...)
	t.field("setup_inputs", p.SetupInputs...)
	for _, name := range slices.Sorted(maps.Keys(p.Intents)) {
		t.field("intents."+name, p.Intents[name])
	}
	return t
}

// inLines packs a long list into few lines.
func inLines(items []string) (lines []string) {
	const width = 80
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item) < width {
			lines[last] += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

// initProject is `init`, which first imports rootfs unless that is "".
func initProject(ctx context.Context, manager *client.Client, project, rootfs string) (api.ProjectFile, error) {
	if rootfs == "" {
		return manager.InitProject(ctx, project)
	}
	image, err := importImage(ctx, manager, rootfs, rootfsName(project))
	if err != nil {
		return api.ProjectFile{}, err
	}
	say(os.Stderr, "imported the image %s", image.Name)
	file, err := manager.InitProjectOn(ctx, project, image.Name)
	if (err != nil || !file.Created) && file.Profile.Image != image.Name {
		sayHint(os.Stderr, fmt.Sprintf("To use it, put `image: %s` in draftbox.yaml and run `draftbox trust`.", image.Name))
	}
	return file, err
}

// rootfsName differs for two projects whose folders have one name.
func rootfsName(project string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(project)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	prefix := strings.TrimSuffix(fmt.Sprintf("%.40s", strings.Join(words, "-")), "-")
	return fmt.Sprintf("%s-rootfs:%08x", cmp.Or(prefix, "project"), crc32.ChecksumIEEE([]byte(project)))
}
