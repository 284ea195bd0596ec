package secret

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"os"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/zalando/go-keyring"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const minPassphrase = 8

// keeper gets the key at its first need, and keeps it in memory.
type keeper struct {
	path     string
	keychain keychain
	key      atomic.Pointer[key]
	// failure is why the last try gave no key.
	failure atomic.Pointer[api.Error]
	// given is the environment's passphrase.
	given string
	// turn holds a value while the key is read or its source is changed.
	turn chan struct{}
}

func newKeeper(path, passphrase string) *keeper {
	return &keeper{path: path, given: passphrase, keychain: keychain{30 * time.Second, hasKeychain}, turn: make(chan struct{}, 1)}
}

// TakePassphrase returns the environment's passphrase, and keeps it from every program that this one starts.
func TakePassphrase() string {
	passphrase := os.Getenv(api.PassphraseVar)
	_ = os.Unsetenv(api.PassphraseVar)
	return passphrase
}

// with calls do in the keeper's turn, with the key's file or nil.
func (k *keeper) with(ctx context.Context, do func(*keyFile) error) error {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := readKeyFile(k.path)
	if err != nil {
		return err
	}
	return do(file)
}

// get returns the key. Only with first, which says that nothing is encrypted yet, does it make one.
func (k *keeper) get(ctx context.Context, first bool) (*key, error) {
	if key := k.key.Load(); key != nil && !first {
		return key, nil
	}
	err := k.with(ctx, func(file *keyFile) error {
		if file != nil || !first {
			return k.load(file)
		}
		if k.given != "" {
			return k.keep(k.heldOrNew(), api.KeyPassphrase, k.given)
		}
		err := k.keep(k.heldOrNew(), api.KeyKeychain, "")
		if api.IsCode(err, api.CodeUnsupported) {
			err = k.keep(k.heldOrNew(), api.KeyFile, "")
		}
		return err
	})
	return k.key.Load(), err
}

// heldOrNew never changes the key of a running manager, under which a secret may be on its way.
func (k *keeper) heldOrNew() *key { return cmp.Or(k.key.Load(), newKey()) }

// load needs the turn.
func (k *keeper) load(file *keyFile) error {
	if k.key.Load() != nil {
		return nil
	}
	key, err := k.open(file, k.given)
	if k.failure.Store(err); err != nil {
		return err
	}
	k.key.Store(key)
	return nil
}

func (k *keeper) open(file *keyFile, passphrase string) (*key, *api.Error) {
	switch {
	case file == nil:
		return nil, errKeyLost(k.path, "the secrets' key, %s, is missing", k.path)
	case file.Source == api.KeyFile:
		return asKey(file.Key), nil
	case file.Source == api.KeyPassphrase && passphrase == "":
		return nil, errLocked()
	case file.Source == api.KeyPassphrase:
		if key := file.unwrap(file.derive(passphrase)); key != nil {
			return key, nil
		}
		return nil, api.Errorf(api.CodeSecretsLocked, "the passphrase of the secrets is wrong").Hintf("Run `draftbox secret unlock`. %s", startAgain(k.path))
	}
	text, err := k.keychain.get(file.Account)
	if err != nil && !errors.Is(err, keyring.ErrNotFound) {
		return nil, api.Errorf(api.CodeSecretFailed, "the secrets' key is in the keychain, which did not give it: %v", err).
			Hintf("Unlock the keychain and try again. If the manager was started outside your desktop's session, run `draftbox shutdown` first.")
	}
	outer, _ := base64.StdEncoding.DecodeString(text)
	if key := file.unwrap(asKey(outer)); key != nil {
		return key, nil
	}
	return nil, errKeyLost(k.path, "the keychain no longer holds the secrets' key, %q of %s", file.Account, keychainService)
}

func errLocked() *api.Error {
	return api.Errorf(api.CodeSecretsLocked, "the secrets are locked by a passphrase").Hintf("Run `draftbox secret unlock`, or set %s.", api.PassphraseVar)
}

// keep stores a key under a source. It needs the turn.
func (k *keeper) keep(inner *key, source, passphrase string) error {
	file := &keyFile{Version: keyFormat, Source: source}
	switch source {
	case api.KeyFile:
		file.Key = inner[:]
	case api.KeyPassphrase:
		if utf8.RuneCountInString(passphrase) < minPassphrase {
			return invalid("the passphrase has fewer than %d characters", minPassphrase).Hintf("Use several words.")
		}
		file.Salt, file.Iterations = newKey()[:16], iterations
		file.wrap(inner, file.derive(passphrase))
	case api.KeyKeychain:
		outer := newKey()
		file.Account = "secrets-" + rand.Text()
		const otherwise = "run `draftbox secret key passphrase` or `draftbox secret key file`."
		if err := k.keychain.set(file.Account, base64.StdEncoding.EncodeToString(outer[:])); errors.Is(err, errNoKeychain) {
			return api.Errorf(api.CodeUnsupported, "the manager's session has no keychain").Hintf("Start the manager from your desktop's session, or %s", otherwise)
		} else if err != nil {
			return api.Errorf(api.CodeSecretFailed, "the keychain did not take the secrets' key: %v", err).Hintf("Unlock it and try again, or %s", otherwise)
		}
		file.wrap(inner, outer)
	default:
		return invalid("%.40q is no source of a key", source).Hintf("Choose keychain, passphrase or file.")
	}
	err := file.write(k.path)
	if err == nil {
		k.key.Store(inner)
	}
	return err
}

// problem says why the key cannot be had, as far as is known without asking for it.
func (k *keeper) problem() *api.Error {
	if k.key.Load() != nil {
		return nil
	}
	file, err := readKeyFile(k.path)
	if err != nil {
		return err
	}
	if file == nil || file.Source == api.KeyPassphrase && k.given == "" {
		_, err = k.open(file, "")
		return err
	}
	return k.failure.Load()
}

// Key says where the key comes from. It does not ask for it.
func (v *Vault) Key() (api.SecretKey, error) {
	file, err := readKeyFile(v.keeper.path)
	switch {
	case err != nil:
		return api.SecretKey{}, err
	case file == nil:
		return api.SecretKey{Source: api.KeyNone}, nil
	}
	problem := v.keeper.problem()
	return api.SecretKey{Source: file.Source, Locked: problem != nil && problem.Code == api.CodeSecretsLocked}, nil
}

// TryKey gets the key, if there is or should be one, and says where it comes or would come from.
func (v *Vault) TryKey(ctx context.Context) (source string, made bool, _ error) {
	state, err := v.Key()
	switch {
	case err == nil && (state.Source != api.KeyNone || v.anySealed()):
		_, err = v.keeper.get(ctx, false)
		return state.Source, true, err
	case v.keeper.given != "":
		return api.KeyPassphrase, false, err
	case v.keeper.keychain.present():
		return api.KeyKeychain, false, err
	}
	return api.KeyFile, false, err
}

// Unlock gets the key with its passphrase.
func (v *Vault) Unlock(ctx context.Context, passphrase string) error {
	return v.keeper.with(ctx, func(file *keyFile) error {
		if file == nil || file.Source != api.KeyPassphrase {
			return api.Errorf(api.CodeWrongState, "the secrets have no passphrase").Hintf("Give them one with `draftbox secret key passphrase`.")
		}
		key, err := v.keeper.open(file, passphrase)
		if err != nil {
			return err
		}
		v.keeper.key.Store(key)
		return nil
	})
}

// Protect puts the key under another source, or makes it there. One that exists must be within reach.
func (v *Vault) Protect(ctx context.Context, source, passphrase string) error {
	k := v.keeper
	return k.with(ctx, func(old *keyFile) error {
		if old == nil && !v.anySealed() {
			return k.keep(k.heldOrNew(), source, passphrase)
		}
		err := k.load(old)
		if err == nil {
			err = k.keep(k.key.Load(), source, passphrase)
		}
		if err == nil && old != nil && old.Account != "" {
			k.keychain.drop(old.Account)
		}
		return err
	})
}
