// Package secret keeps the user's secrets encrypted, and hands a value out only
// while its secret is valid. No error, event or listing holds a value.
package secret

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const (
	maxSecrets = 1000
	// usedEvery is how often the time of a secret's last use is written.
	usedEvery = time.Minute
)

// Parts are what a [Vault] works with.
type Parts struct {
	Store *store.Store
	// KeyFile says where the key comes from.
	KeyFile string
	// Passphrase is that of the environment, or "".
	Passphrase string
	// Untrusted lists the folders from which no secret's command may come.
	Untrusted func() []string
}

// Vault holds the secrets of one home.
type Vault struct {
	// Renew returns the value of a secret whose source is sign-in, given what it
	// holds now. It may call [Vault.Update]. Set it before the vault's first use.
	Renew func(ctx context.Context, name string, held Content) (string, error)

	parts   Parts
	keeper  *keeper
	fetcher *fetcher
	changes atomic.Int64

	// writing is held for each write, and is taken before mu.
	writing sync.Mutex
	mu      sync.Mutex
	entries map[string]*entry
}

// entry is a secret from one [Vault.Set] to the next.
type entry struct {
	// info never changes.
	info Info
	// updating is held for each [Vault.Update].
	updating sync.Mutex

	// These are under the vault's mu. Sealed is empty once it has expired.
	sealed          []byte
	usedAt, savedAt time.Time
	problem         *api.Warning
}

// row is the JSON in the database.
type row struct {
	Info
	UsedAt  time.Time    `json:"used_at,omitzero"`
	Problem *api.Warning `json:"problem,omitempty"`
}

// Open loads the secrets. It asks for no key.
func Open(ctx context.Context, parts Parts) (*Vault, error) {
	v := &Vault{parts: parts, keeper: newKeeper(parts.KeyFile, parts.Passphrase), fetcher: newFetcher(parts.Untrusted), entries: map[string]*entry{}}
	rows, err := parts.Store.ListSecrets(ctx)
	for _, stored := range rows {
		var r row
		if err := json.Unmarshal(stored.Record, &r); err != nil {
			// It is listed, so that it can be removed, and will not open.
			r = row{Info: Info{Source: api.SecretStored}}
		}
		r.Name = stored.Name
		v.entries[r.Name] = &entry{info: r.Info, sealed: stored.Sealed, usedAt: r.UsedAt, problem: r.Problem}
	}
	v.changes.Store(1)
	return v, err
}

// Changes grows each time that a secret is set, removed or found expired. It is never 0.
func (v *Vault) Changes() int64 { return v.changes.Load() }

func (v *Vault) entry(name string) *entry {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.entries[name]
}

func (v *Vault) all() []*entry {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.SortedFunc(maps.Values(v.entries), func(a, b *entry) int { return strings.Compare(a.info.Name, b.info.Name) })
}

func (v *Vault) sealedOf(e *entry) []byte {
	v.mu.Lock()
	defer v.mu.Unlock()
	return e.sealed
}

func (v *Vault) anySealed() bool {
	return slices.ContainsFunc(v.all(), func(e *entry) bool { return len(v.sealedOf(e)) > 0 })
}

// Also is written in a change's own transaction. It may be nil.
type Also func(store.Tx, Info) error

// put makes e the secret of its name. It needs the lock for writing.
func (v *Vault) put(e *entry, sealed []byte, write func(func(store.Tx) error) error, also Also) error {
	v.mu.Lock()
	record, err := json.Marshal(row{e.info, e.usedAt, e.problem})
	v.mu.Unlock()
	if err != nil {
		return err
	}
	err = write(func(tx store.Tx) error {
		err := tx.PutSecret(tx.Ctx, db.PutSecretParams{Name: e.info.Name, Record: record, Sealed: append([]byte{}, sealed...)})
		if err == nil && also != nil {
			err = also(tx, e.info)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("store the secret %s: %w", e.info.Name, err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	e.sealed, v.entries[e.info.Name] = sealed, e
	return nil
}

// Set stores a secret durably, in the place of any of that name.
func (v *Vault) Set(ctx context.Context, name string, spec Spec, also Also) (Info, error) {
	info, err := spec.info(name)
	if err == nil && info.Source == api.SecretCommand {
		_, err = v.fetcher.find(info)
	}
	if err != nil {
		return Info{}, err
	}
	key, err := v.keeper.get(ctx, !v.anySealed())
	if err != nil {
		return Info{}, err
	}
	v.writing.Lock()
	defer v.writing.Unlock()
	if v.entry(name) == nil && len(v.all()) >= maxSecrets {
		return Info{}, api.Errorf(api.CodeTooLarge, "there are %d secrets already", maxSecrets).Hintf("Remove some with `draftbox secret rm`.")
	}
	// The keychain may have taken a while.
	if info.CreatedAt = time.Now().UTC(); spec.TTL > 0 {
		info.ExpiresAt = info.CreatedAt.Add(spec.TTL)
	}
	if err = v.put(&entry{info: info}, seal(key, info, spec.Content), v.parts.Store.WriteDurably, also); err == nil {
		v.changed(name)
	}
	return info, err
}

func (v *Vault) changed(name string) {
	v.fetcher.forget(name)
	v.changes.Add(1)
}

// Remove revokes a secret. It needs no key.
func (v *Vault) Remove(name string, also Also) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	e := v.entry(name)
	if e == nil {
		return api.Errorf(api.CodeNotFound, "there is no secret of that name").Hintf("See `draftbox secret ls`.")
	}
	err := v.parts.Store.WriteDurably(func(tx store.Tx) error {
		if err := tx.DeleteSecret(tx.Ctx, name); err != nil || also == nil {
			return err
		}
		return also(tx, e.info)
	})
	if err == nil {
		v.mu.Lock()
		delete(v.entries, name)
		v.mu.Unlock()
		v.changed(name)
	}
	return err
}

// Expire deletes the values whose time is over, and keeps their names listed.
// Their use has stopped already.
func (v *Vault) Expire(also Also) error {
	for _, e := range v.all() {
		if !e.info.expired() || len(v.sealedOf(e)) == 0 {
			continue
		}
		var err error
		if v.writing.Lock(); v.entry(e.info.Name) == e {
			err = v.put(e, nil, v.parts.Store.WriteDurably, also)
			v.changed(e.info.Name)
		}
		if v.writing.Unlock(); err != nil {
			return err
		}
	}
	return nil
}

// Used notes the time of a secret's use.
func (v *Vault) Used(name string) error {
	v.mu.Lock()
	e, now := v.entries[name], time.Now().UTC()
	due := e != nil && now.Sub(e.savedAt) > usedEvery
	if e != nil {
		e.usedAt = now
	}
	if due {
		e.savedAt = now
	}
	if v.mu.Unlock(); !due {
		return nil
	}
	v.writing.Lock()
	defer v.writing.Unlock()
	if v.entry(name) != e {
		return nil
	}
	return v.put(e, v.sealedOf(e), v.parts.Store.Write, nil)
}

// List returns the secrets by name, without their sandboxes. It asks for no key.
func (v *Vault) List() []api.Secret {
	list, entries := []api.Secret{}, v.all()
	if len(entries) == 0 {
		return list
	}
	keyProblem := v.keeper.problem()
	for _, e := range entries {
		secret := e.info.API()
		v.mu.Lock()
		secret.Problem = e.problem
		if usedAt := e.usedAt; !usedAt.IsZero() {
			secret.UsedAt = &usedAt
		}
		v.mu.Unlock()
		problem := keyProblem
		if e.info.expired() {
			problem = e.info.errExpired()
		}
		if problem != nil {
			secret.Problem = &api.Warning{Code: string(problem.Code), Message: problem.Detail, Hint: problem.Hint}
		}
		list = append(list, secret)
	}
	return list
}
