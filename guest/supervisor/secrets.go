//go:build linux

package supervisor

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/guest/output"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// secrets are the real values that an instance was given. They are never written to a disk.
type secrets struct {
	mu   sync.Mutex
	held map[string]*heldSecret
	// known keeps revoked values too, since a process may still have them.
	known atomic.Pointer[output.Known]
}

type heldSecret struct {
	wire.Secret
	// expiry is nil for one that has none.
	expiry *time.Timer
}

func (s *secrets) values() output.Known {
	if known := s.known.Load(); known != nil {
		return *known
	}
	return nil
}

func (g *guest) setSecrets(_ context.Context, secrets wire.Secrets) (_ wire.Nothing, err error) {
	if in := g.instance(secrets.Sandbox); in != nil {
		if _, err = in.holdSecrets(secrets.List); errors.Is(err, pid1.ErrGone) {
			err = nil
		}
	}
	return wire.Nothing{}, err
}

// holdSecrets makes list all that the instance has, and returns their variables.
func (in *instance) holdSecrets(list []wire.Secret) (env []string, err error) {
	s := &in.secrets
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, old := range s.held {
		if !slices.ContainsFunc(list, func(now wire.Secret) bool {
			return now.Name == name && (now.Version == old.Version || len(now.Value) > 0)
		}) {
			err = errors.Join(err, in.dropSecret(old))
		}
	}
	for _, secret := range list {
		if len(secret.Value) == 0 {
			continue
		}
		if err = errors.Join(err, in.holdSecret(secret)); !secret.File {
			env = append(env, secret.Name+"="+string(secret.Value))
		}
	}
	return env, err
}

// holdSecret and dropSecret need the lock of the instance's secrets.
func (in *instance) holdSecret(secret wire.Secret) error {
	s := &in.secrets
	old, now := s.held[secret.Name], &heldSecret{Secret: secret}
	if old == nil || !bytes.Equal(old.Value, secret.Value) {
		s.known.Store(new(s.values().With(secret.Value)))
		if secret.File {
			if err := in.PutSecret(secret.Name, secret.Value); err != nil {
				return err
			}
		}
	}
	if old != nil && old.expiry != nil {
		old.expiry.Stop()
	}
	if secret.Left > 0 {
		// It expires also while no manager runs.
		now.expiry = time.AfterFunc(secret.Left, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.held[secret.Name] == now {
				_ = in.dropSecret(now)
			}
		})
	}
	if s.held == nil {
		s.held = map[string]*heldSecret{}
	}
	s.held[secret.Name] = now
	return nil
}

func (in *instance) dropSecret(old *heldSecret) error {
	if old.File {
		if err := in.PutSecret(old.Name, nil); err != nil {
			return err
		}
	}
	if old.expiry != nil {
		old.expiry.Stop()
	}
	delete(in.secrets.held, old.Name)
	return nil
}

// forget lets go of the values of an instance that has stopped.
func (s *secrets) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, old := range s.held {
		if old.expiry != nil {
			old.expiry.Stop()
		}
	}
	clear(s.held)
}

// takeSecrets returns the variables that the secrets of a run's spec add.
func (r *run) takeSecrets(list []wire.Secret) ([]string, error) {
	if r.masked = len(list) > 0; !r.masked {
		return nil, nil
	}
	for _, secret := range list {
		if secret.Version == 0 {
			r.notes = append(r.notes, *wire.Errorf("secret_gone", "the secret %s has expired or was removed, so this run did not get it", secret.Name).
				Hintf("Store it again with `draftbox secret set %s`.", secret.Name))
		}
	}
	return r.in.holdSecrets(list)
}
