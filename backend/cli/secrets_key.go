package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func secretKeyCommand() *cobra.Command {
	sources := []string{api.KeyKeychain, api.KeyPassphrase, api.KeyFile}
	var asJSON bool
	cmd := &cobra.Command{
		Use: "key [keychain|passphrase|file]", Short: "Show or change what protects the stored secrets",
		Long: `Show or change what protects the stored secrets.

Their key is in the system's keychain where there is one, and otherwise in a file
that only you can read. A passphrase is read from a prompt or stdin, and is
needed again each time the manager starts.`,
		Args: takes("", 1), ValidArgs: sources,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if len(args) > 0 && !slices.Contains(sources, strings.ToLower(args[0])) {
			return suggest(usageError(cmd, "the source must be keychain, passphrase or file"), "", args[0], sources)
		}
		key, err := manager.SecretKey(ctx)
		if err == nil && len(args) > 0 {
			key, err = changeSecretKey(ctx, manager, key, api.SetSecretKey{Source: strings.ToLower(args[0])})
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(key)
		case key.Locked:
			return printLine(visible(key.Source) + " (locked)")
		}
		return printLine(visible(key.Source))
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}

func changeSecretKey(ctx context.Context, manager *client.Client, now api.SecretKey, request api.SetSecretKey) (api.SecretKey, error) {
	if now.Locked && canUnlock() {
		if err := unlockSecrets(ctx, manager); err != nil {
			return now, err
		}
	}
	if request.Source == api.KeyPassphrase {
		passphrase, err := readHidden("New passphrase")
		if err == nil && isTerminal(os.Stdin) {
			var again string
			if again, err = readHidden("Again"); err == nil && again != passphrase {
				err = api.Errorf(api.CodeInvalidRequest, "the two passphrases differ").Hintf("Nothing was changed. Try again.")
			}
		}
		if err != nil {
			return now, err
		}
		request.Passphrase = api.Text(passphrase)
	}
	return manager.SetSecretKey(ctx, request)
}

func secretUnlockCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unlock", Short: "Give the manager the secrets' passphrase, from " + api.PassphraseVar + ", a prompt or stdin",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "a passphrase is never an argument").Hintf("Type it at the prompt, or pipe it in.")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			return unlockSecrets(ctx, manager)
		}),
	}
}

func unlockSecrets(ctx context.Context, manager *client.Client) (err error) {
	passphrase := os.Getenv(api.PassphraseVar)
	if passphrase == "" {
		if passphrase, err = readHidden("Passphrase of the secrets"); err != nil {
			return err
		}
	}
	return manager.UnlockSecrets(ctx, passphrase)
}

// canUnlock is false where the passphrase would be taken from a command's own input.
func canUnlock() bool {
	return os.Getenv(api.PassphraseVar) != "" || isTerminal(os.Stdin) && isTerminal(os.Stderr) && inForeground()
}

// whenUnlocked calls do again if the secrets were locked and the passphrase can be had.
func whenUnlocked[T any](ctx context.Context, manager *client.Client, do func() (T, error)) (T, error) {
	result, err := do()
	if !api.IsCode(err, api.CodeSecretsLocked) || !canUnlock() {
		return result, err
	}
	if err := unlockSecrets(ctx, manager); err != nil {
		return result, err
	}
	return do()
}
