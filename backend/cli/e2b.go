package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const e2bKeysFormat = 1

// e2bKeys holds the tokens that `endpoint --e2b` made, since the manager keeps only their hashes.
type e2bKeys struct {
	V int `json:"v"`
	// Keys holds one for each ceiling.
	Keys map[string]e2bKey `json:"keys"`
}

type e2bKey struct {
	ID     string `json:"id"`
	Secret string `json:"token"`
}

func printE2B(ctx context.Context, manager *client.Client, endpoint, ceiling string, asJSON bool) error {
	key, err := findE2BKey(ctx, manager, strings.ToLower(cmp.Or(strings.TrimSpace(ceiling), "standard")))
	if err != nil {
		return err
	}
	vars := map[string]string{"E2B_API_KEY": key, "E2B_API_URL": endpoint + api.E2BPath, "E2B_SANDBOX_URL": endpoint + api.E2BSandboxPath}
	if asJSON {
		return printJSON(vars)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		lines = append(lines, "export "+name+"='"+strings.ReplaceAll(vars[name], "'", `'\''`)+"'")
	}
	return printLine(strings.Join(lines, "\n"))
}

// findE2BKey gives the same key each time, so that a program finds its sandboxes again.
func findE2BKey(ctx context.Context, manager *client.Client, ceiling string) (string, error) {
	home, err := paths.Find()
	if err != nil {
		return "", err
	}
	file := home.E2BKeys()
	lock := flock.New(file + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", err
	}
	kept, err := readE2BKeys(file)
	if err != nil {
		return "", err
	}
	valid, err := manager.Tokens(ctx)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(kept.Keys, func(_ string, key e2bKey) bool {
		return !slices.ContainsFunc(valid, func(t api.Token) bool { return t.ID == key.ID })
	})
	if key, ok := kept.Keys[ceiling]; ok {
		return key.Secret, nil
	}
	token, err := manager.CreateToken(ctx, api.CreateToken{Role: api.Agent, Name: "e2b", Ceiling: ceiling})
	if err != nil {
		return "", err
	}
	kept.Keys[ceiling] = e2bKey{token.ID, token.Secret}
	data, err := json.Marshal(kept)
	if err == nil {
		err = paths.Replace(file, data, nil)
	}
	if err != nil {
		// Nobody would know its secret, and it would keep the manager running.
		_ = manager.RevokeToken(ctx, token.ID)
		return "", api.Errorf(api.CodeUnavailable, "cannot keep the key in %s: %v", file, err).Hintf("Free some disk space, or make that file writable.")
	}
	return token.Secret, nil
}

func readE2BKeys(file string) (e2bKeys, error) {
	kept := e2bKeys{V: e2bKeysFormat}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &kept)
	}
	if err == nil && kept.V != e2bKeysFormat {
		err = errors.New("a newer Draftbox wrote it")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return kept, api.Errorf(api.CodeUnavailable, "cannot read %s: %v", file, err).Hintf("Delete it to get a new key, which will not see the old one's sandboxes.")
	}
	if kept.Keys == nil {
		kept.Keys = map[string]e2bKey{}
	}
	return kept, nil
}
