package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const aSecret = "the name of a secret"

func secretCommand() *cobra.Command {
	cmd := parent("secret", "Store keys that sandboxes use without holding them",
		secretSetCommand(), secretLsCommand(), secretRmCommand(), secretKeyCommand(), secretUnlockCommand())
	cmd.Example = `  draftbox secret set GITHUB_TOKEN --host api.github.com
  draftbox run --secret GITHUB_TOKEN -- gh pr list`
	return cmd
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
	cmd := listing[api.Secret]{
		short: "List the secrets, without their values", fetch: (*client.Client).Secrets, none: "no secrets; `draftbox secret set NAME` stores one",
		header: []string{"NAME", "HOSTS", "EXPIRES", "USED", "SANDBOXES", "SOURCE"}, row: secretRow, after: saySecretProblems,
	}.command()
	cmd.SuggestFor = append(cmd.SuggestFor, "get", "show")
	return cmd
}

func secretRow(s api.Secret) []string {
	used := "never"
	if s.UsedAt != nil {
		used = ago(*s.UsedAt)
	}
	return []string{
		s.Name, cmp.Or(strings.Join(s.Hosts, ", "), "-"), cmp.Or(formatTime(s.ExpiresAt), "never"), used,
		cmp.Or(strings.Join(s.Sandboxes, ", "), "-"), cmp.Or(commandLine(api.Strings(s.Command)), s.Source),
	}
}

func saySecretProblems(secrets []api.Secret) {
	told := map[api.Warning]bool{}
	for _, s := range secrets {
		if s.Problem != nil && !told[*s.Problem] {
			told[*s.Problem] = true
			say(os.Stderr, "%s", s.Problem.Message)
			sayHint(os.Stderr, s.Problem.Hint)
		}
	}
}

func secretRmCommand() *cobra.Command {
	return eachCommand("rm NAME...", "Revoke secrets, in running sandboxes too", aSecret, completeSecrets, (*client.Client).RemoveSecret)
}

// secretFlag adds --secret.
func secretFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "secret", nil, "give a secret as `NAME[:file|:env]`: the real value as a file or a variable, or else a placeholder (repeatable)")
	completeFlag(cmd, "secret", completeSecrets)
}

func secretEntries(given []api.GivenSecret) (entries []string) {
	for _, g := range given {
		entries = append(entries, g.String())
	}
	return entries
}
