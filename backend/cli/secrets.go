package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const aSecret = "the name of a secret"

func secretCommand() *cobra.Command {
	return parent("secret", "Store keys that sandboxes use without holding them",
		secretSetCommand(), secretLsCommand(), secretRmCommand(), secretKeyCommand(), secretUnlockCommand())
}

func secretSetCommand() *cobra.Command {
	var request api.SetSecret
	var asJSON bool
	cmd := &cobra.Command{
		Use: "set NAME [-- COMMAND...]", Short: "Store a secret from stdin or a prompt, or name a command that prints it",
		Long: `Store a secret from stdin or a prompt, or name a command that prints it.

With --secret NAME a sandbox gets a placeholder in that variable, and the real
value takes its place in the headers of requests to the secret's hosts.
NAME:file and NAME:env hand over the real value, and need no hosts.`,
		Example: `  draftbox secret set ANTHROPIC_API_KEY --host api.anthropic.com
  draftbox secret set DEPLOY_KEY --ttl 12h < deploy.pem
  draftbox secret set GITHUB_TOKEN --host github.com -- op read op://dev/github/token`,
		Args: secretSetArgs, ValidArgsFunction: completeSecrets,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) (err error) {
		if command := slices.Clone(args[1:]); len(command) == 0 {
			request.Value, err = readSecretValue(args[0])
		} else {
			if filepath.Base(command[0]) != command[0] {
				command[0], err = filepath.Abs(command[0])
			}
			request.Command = api.Texts(command)
		}
		if err != nil {
			return err
		}
		secret, err := whenUnlocked(ctx, manager, func() (api.Secret, error) { return manager.SetSecret(ctx, args[0], request) })
		if err == nil && asJSON {
			return printJSON(secret)
		}
		return err
	})
	cmd.Flags().StringArrayVar(&request.Hosts, "host", nil, "a `HOST[:PORT]` or *.DOMAIN to which it may be sent (repeatable)")
	cmd.Flags().StringVar(&request.TTL, "ttl", "", "it expires after this `DURATION`, such as 12h")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// secretSetArgs quotes no argument, since one may be a value.
func secretSetArgs(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case len(args) == 0 || dash == 0:
		return usageError(cmd, "`%s` needs %s", cmd.CommandPath(), aSecret)
	case dash > 1 || dash < 0 && len(args) > 1:
		return usageError(cmd, "a value is never an argument, where other programs and your shell's history see it").
			Hintf("Type it at the prompt, or pipe it in. Put a command that prints it after --.")
	case dash == 1 && (len(args) == 1 || args[1] == ""):
		return usageError(cmd, "no command follows --")
	}
	return api.CheckSecretName(args[0])
}

func secretLsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ls", Short: "List the secrets, without their values", SuggestFor: []string{"list", "get", "show"},
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			secrets, err := manager.Secrets(ctx)
			if err != nil {
				return err
			}
			header := []string{"NAME", "HOSTS", "EXPIRES", "USED", "SANDBOXES", "SOURCE"}
			err = printList(secrets, asJSON, "no secrets; `draftbox secret set NAME` stores one", header, func(s api.Secret) []string {
				used := "never"
				if s.UsedAt != nil {
					used = ago(*s.UsedAt)
				}
				return []string{
					s.Name, cmp.Or(strings.Join(s.Hosts, ", "), "-"), cmp.Or(formatTime(s.ExpiresAt), "never"), used,
					cmp.Or(strings.Join(s.Sandboxes, ", "), "-"), cmp.Or(commandLine(api.Strings(s.Command)), s.Source),
				}
			})
			told := map[api.Warning]bool{}
			for _, s := range secrets {
				if s.Problem != nil && !asJSON && !told[*s.Problem] {
					told[*s.Problem] = true
					say(os.Stderr, "%s", s.Problem.Message)
					sayHint(os.Stderr, s.Problem.Hint)
				}
			}
			return err
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func secretRmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME...", Short: "Revoke secrets, in running sandboxes too", SuggestFor: []string{"revoke", "remove", "delete"},
		Args: takes(aSecret, many), ValidArgsFunction: completeSecrets,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return forEach(args, func(name string) error { return manager.RemoveSecret(ctx, name) })
		}),
	}
}

// secretFlag adds --secret.
func secretFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "secret", nil, "give a secret as `NAME[:file|:env]`; NAME alone is a placeholder (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("secret", func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return completeSecrets(cmd, nil, prefix)
	})
}

func secretEntries(given []api.GivenSecret) (entries []string) {
	for _, g := range given {
		entries = append(entries, g.String())
	}
	return entries
}

// completeSecrets never starts the manager.
func completeSecrets(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	home, err := paths.Find()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	secrets, _ := client.IfRunning(home).Secrets(ctx)
	for _, s := range secrets {
		if strings.HasPrefix(s.Name, prefix) && !slices.Contains(args, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
