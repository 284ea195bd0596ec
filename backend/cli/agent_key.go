package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// withKey calls start, and again once a missing key is there. A key from our
// environment is stored only with store, or a person's yes.
func withKey(ctx context.Context, manager *client.Client, name string, store bool, start func() (api.Sandbox, error)) (sandbox api.Sandbox, err error) {
	if !store {
		if sandbox, err = start(); !api.IsCode(err, api.CodeKeyNeeded) {
			return sandbox, err
		}
	}
	needed, _ := errors.AsType[*api.Error](err)
	presets, err := manager.Presets(ctx)
	if err != nil {
		return sandbox, err
	}
	i := slices.IndexFunc(presets, func(p api.Preset) bool { return strings.EqualFold(p.Name, strings.TrimSpace(name)) })
	if i < 0 || len(presets[i].Keys) == 0 {
		// The manager says what is wrong.
		return start()
	}
	preset, person, stored := presets[i], newConsole().keyboard && isTerminal(os.Stderr), false
	var names []string
	for _, key := range preset.Keys {
		value := strings.TrimSpace(os.Getenv(key.Secret))
		switch names = append(names, key.Secret); {
		case value == "":
			continue
		case store:
		case !person:
			return sandbox, needed.Hintf("Add --store-key to store your %s as a secret. The sandbox gets only a placeholder.", key.Secret)
		case !agreesToStore(key):
			continue
		}
		if _, err := manager.SetSecret(ctx, key.Secret, api.SetSecret{Value: api.Text(value), Hosts: key.Hosts}); err != nil {
			return sandbox, err
		}
		say(os.Stderr, "stored %s as a secret for %s", key.Secret, strings.Join(key.Hosts, ", "))
		stored = true
	}
	switch {
	case stored:
	case store:
		err = api.Errorf(api.CodeKeyNeeded, "--store-key found no key for %s in the environment", preset.Title).Hintf("Set %s.", strings.Join(names, " or "))
	case person:
		say(os.Stderr, "%s", needed.Detail)
		err = signIn(ctx, manager, preset)
	default:
		err = needed
	}
	if err != nil {
		return sandbox, err
	}
	return start()
}

func agreesToStore(key api.PresetKey) bool {
	say(os.Stderr, "your environment has %s. Stored as a secret, it goes only to %s, and the sandbox gets a placeholder.", key.Secret, strings.Join(key.Hosts, ", "))
	return agrees("Store it?")
}
