package secret

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	keyFormat = 1
	// iterations is of PBKDF2 with HMAC-SHA-256.
	iterations    = 600_000
	maxIterations = 100 * iterations
)

// keyFile holds the key of the secrets, wrapped by one from its source. So a
// change of source rewrites this file alone.
type keyFile struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	// Account names the keychain's entry, which is this home's alone.
	Account    string `json:"account,omitempty"`
	Salt       []byte `json:"salt,omitempty"`
	Iterations int    `json:"iterations,omitempty"`
	// Key is not wrapped where the source is the file itself.
	Key []byte `json:"key"`
}

func newKey() *key {
	k := new(key)
	_, _ = rand.Read(k[:])
	return k
}

// asKey returns nil for what is none.
func asKey(data []byte) *key {
	if len(data) != len(key{}) {
		return nil
	}
	return (*key)(data)
}

func (f *keyFile) derive(passphrase string) *key {
	derived, _ := pbkdf2.Key(sha256.New, passphrase, f.Salt, f.Iterations, len(key{}))
	return asKey(derived)
}

func (f *keyFile) wrap(inner, outer *key) { f.Key = outer.aead().Seal(nil, nil, inner[:], nil) }

// unwrap returns nil if outer is the wrong key.
func (f *keyFile) unwrap(outer *key) *key {
	if outer == nil {
		return nil
	}
	inner, _ := outer.aead().Open(nil, nil, f.Key, nil)
	return asKey(inner)
}

// readKeyFile returns nil where there is none.
func readKeyFile(path string) (*keyFile, *api.Error) {
	var f keyFile
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, errKeyLost(path, "cannot read the secrets' key: %v", err)
	case json.Unmarshal(data, &f) != nil:
	case f.Version > keyFormat:
		return nil, errNewer(path)
	case f.Source == api.KeyFile && asKey(f.Key) != nil, f.Source == api.KeyKeychain && f.Account != "",
		f.Source == api.KeyPassphrase && f.Iterations > 0 && f.Iterations <= maxIterations:
		return &f, nil
	}
	return nil, errKeyLost(path, "%s is damaged", path)
}

func (f *keyFile) write(path string) error {
	data, err := json.Marshal(f)
	if err == nil {
		err = paths.Replace(path, data, nil)
	}
	if err == nil {
		err = paths.SyncFolders(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("store the secrets' key: %w", err)
	}
	return nil
}

func errKeyLost(path, format string, args ...any) *api.Error {
	return api.Errorf(api.CodeSecretFailed, format, args...).Hintf("Restore it from a backup. %s", startAgain(path))
}

func startAgain(path string) string {
	return "To start again, remove each secret with `draftbox secret rm`, and delete " + path + "."
}
