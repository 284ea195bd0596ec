package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/launch"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// signIn guides the user to a subscription or an API key for a coding agent that has keys.
func signIn(ctx context.Context, manager *client.Client, preset api.Preset) error {
	if !newConsole().keyboard || !isTerminal(os.Stderr) {
		return errNoOneToAsk(preset)
	}
	if !preset.SignIn {
		say(os.Stderr, "%s needs an API key here: Draftbox cannot sign in to its subscriptions", preset.Title)
	}
	i, err := chooseKey(preset)
	if err != nil {
		return err
	}
	key := preset.Keys[i]
	if key.SignIn {
		err = subscribe(ctx, manager, preset)
	} else {
		err = pasteKey(ctx, manager, key)
	}
	if first := slices.IndexFunc(preset.Keys[:i], func(k api.PresetKey) bool { return k.Set && k.SignIn }); err == nil && first >= 0 {
		say(os.Stderr, "the subscription still comes first: sign out with `draftbox secret rm %s`", preset.Keys[first].Secret)
	}
	return err
}

func errNoOneToAsk(preset api.Preset) error {
	hint := fmt.Sprintf("Run `draftbox agent %s --sign-in` at a terminal", preset.Name)
	if i := slices.IndexFunc(preset.Keys, func(k api.PresetKey) bool { return !k.SignIn }); i >= 0 {
		key := preset.Keys[i]
		hint += fmt.Sprintf(", or pipe a key into `draftbox secret set %s --host %s`", key.Secret, strings.Join(key.Hosts, " --host "))
	}
	return api.Errorf(api.CodeKeyNeeded, "%s needs a sign-in or a key, and there is no terminal to ask at", preset.Title).Hintf("%s.", hint)
}

func chooseKey(preset api.Preset) (int, error) {
	if len(preset.Keys) == 1 {
		return 0, nil
	}
	say(os.Stderr, "how is %s to be paid for? The key stays outside the sandbox.", preset.Title)
	for i, key := range preset.Keys {
		way := "Paste an API key: " + key.Secret
		if key.SignIn {
			way = "Sign in to a subscription"
		}
		fmt.Fprintf(os.Stderr, "  %d  %s\n", i+1, visible(way))
	}
	for {
		fmt.Fprintf(os.Stderr, "Choose 1 to %d [1]: ", len(preset.Keys))
		answer, err := readAnswer()
		if err != nil || answer == "" {
			return 0, err
		}
		if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(preset.Keys) {
			return n - 1, nil
		}
	}
}

func pasteKey(ctx context.Context, manager *client.Client, key api.PresetKey) error {
	value, err := readHidden(key.Secret)
	if err != nil {
		return err
	}
	request := api.SetSecret{Value: api.Text(strings.TrimSpace(value)), Hosts: key.Hosts}
	if _, err = whenUnlocked(ctx, manager, func() (api.Secret, error) { return manager.SetSecret(ctx, key.Secret, request) }); err == nil {
		say(os.Stderr, "stored the secret %s, for %s", key.Secret, strings.Join(key.Hosts, ", "))
	}
	return err
}

// subscribe waits for the browser and for a pasted code at once.
func subscribe(ctx context.Context, manager *client.Client, preset api.Preset) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	begun, err := whenUnlocked(ctx, manager, func() (api.PresetSignIn, error) { return manager.StartPresetSignIn(ctx, preset.Name) })
	if err != nil {
		return err
	}
	type outcome struct {
		text string
		err  error
	}
	ended, typed := make(chan outcome, 1), make(chan outcome, 1)
	go func() {
		secret, err := manager.FinishPresetSignIn(ctx, preset.Name, api.FinishSignIn{})
		ended <- outcome{secret.Name, err}
	}()
	say(os.Stderr, "sign in at this link. Your provider's terms may limit a subscription to its own programs.")
	fmt.Fprintf(os.Stderr, "\n%s\n\n", visible(begun.URL))
	if launch.CheckDisplay() == nil {
		if err := launch.Browser(begun.URL); err != nil {
			printError(os.Stderr, err)
		}
	}
	prompt := "Paste the code that the page shows: "
	if !begun.Paste {
		prompt = "Waiting for the browser. If it ends at a page that does not load, paste that page's address: "
	}
	for {
		fmt.Fprint(os.Stderr, prompt)
		go func() {
			line, err := readAnswer()
			typed <- outcome{line, err}
		}()
		select {
		case end := <-ended:
			if fmt.Fprintln(os.Stderr); end.err != nil {
				return end.err
			}
			saySignedIn(end.text)
			// The read cannot be called off, and would take the agent's first line.
			fmt.Fprint(os.Stderr, "Press Enter to go on. ")
			<-typed
			return nil
		case line := <-typed:
			if line.err != nil {
				return line.err
			} else if line.text == "" {
				continue
			}
			secret, err := manager.FinishPresetSignIn(ctx, preset.Name, api.FinishSignIn{Code: api.Text(line.text)})
			if err == nil {
				saySignedIn(secret.Name)
				return nil
			}
			printError(os.Stderr, err)
		}
	}
}

func saySignedIn(secret string) {
	say(os.Stderr, "signed in. To sign out, run `draftbox secret rm %s`.", secret)
}

// signInAgain is `agent --sign-in`.
func signInAgain(ctx context.Context, cmd *cobra.Command, manager *client.Client, args []string) error {
	if cmd.Flags().NFlag() > 1 || len(args) != 1 {
		return usageError(cmd, "--sign-in takes one agent, and nothing else").Hintf("For example, `draftbox agent claude --sign-in`. Start the agent afterwards.")
	}
	presets, err := manager.Presets(ctx)
	if err != nil {
		return err
	}
	for _, preset := range presets {
		if strings.EqualFold(preset.Name, strings.TrimSpace(args[0])) && len(preset.Keys) > 0 {
			return signIn(ctx, manager, preset)
		}
	}
	// The manager says whether it is unknown, or its file is wrong.
	_, err = manager.StartPresetSignIn(ctx, args[0])
	return err
}
