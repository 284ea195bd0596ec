package sandbox

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// boxSecrets follows the real values that a sandbox's guest holds.
type boxSecrets struct {
	// mu is held while the guest is told, so that a revoked value cannot arrive after its revocation.
	mu sync.Mutex
	// told is the vault's count of changes when it last was.
	told atomic.Int64
}

// realSecrets lists the secrets whose value r gets, as value gives them.
func (s *Service) realSecrets(r record, value func(name string) (string, error)) (list []wire.Secret, _ error) {
	for _, g := range r.Secrets {
		if !g.real() {
			continue
		}
		entry := wire.Secret{Name: g.Name, File: g.Form == api.SecretFile}
		if info, err := s.vault.Lookup(g.Name); err == nil && info.Source != api.SecretSignedIn {
			text, err := value(g.Name)
			if err == nil && !entry.File && strings.ContainsRune(text, 0) {
				text, err = "", api.Errorf(api.CodeSecretFailed, "the secret %s holds a NUL byte, which no variable can", g.Name).Hintf("Give it as %s:file.", g.Name)
			}
			if err != nil {
				return nil, err
			}
			if entry.Version, entry.Value = info.CreatedAt.UnixNano(), []byte(text); !info.ExpiresAt.IsZero() {
				entry.Left = max(time.Until(info.ExpiresAt), 1)
			}
		}
		list = append(list, entry)
	}
	return list, nil
}

// startOnGuest starts a caller's run. Real values travel with it, and are in no record.
func (s *Service) startOnGuest(b *box, spec wire.RunSpec) (wire.Started, error) {
	r := b.row()
	if !r.hasRealSecrets() {
		return machine.Call(s.ctx, s.Machine, r.ID, wire.StartRun, spec)
	}
	// A value may have to come from a command or the keychain.
	b.mu.releaseSlot()
	guest, err := s.Machine.Guest(s.ctx, r.ID)
	if err == nil && !guest.Secrets {
		err = errOldGuest("hand over a secret")
	}
	for err == nil {
		// Outside the lock, since a secret's command must not hold up a revocation.
		changes := s.vault.Changes()
		if spec.Secrets, err = s.realSecrets(r, func(name string) (string, error) { return s.vault.Value(s.ctx, name) }); err != nil {
			break
		}
		if b.secrets.mu.Lock(); changes != s.vault.Changes() {
			b.secrets.mu.Unlock()
			continue
		}
		started, err := machine.Call(s.ctx, s.Machine, r.ID, wire.StartRun, spec)
		b.secrets.mu.Unlock()
		for _, given := range spec.Secrets {
			if given.Version != 0 && !api.IsCode(err, wire.CodeNotRunning) {
				s.secretUsed(r, given.Name, "the run "+spec.Run)
			}
		}
		return started, err
	}
	return wire.Started{}, err
}

// spreadSecrets lets running sandboxes feel a change to the secrets.
func (s *Service) spreadSecrets() {
	var all sync.WaitGroup
	all.Go(s.tools.ReviewSecrets)
	for _, b := range s.boxes() {
		if len(b.row().Secrets) > 0 {
			b.network.connections.Review()
		}
		if b.row().hasRealSecrets() {
			all.Go(func() {
				b.secrets.mu.Lock()
				defer b.secrets.mu.Unlock()
				s.tellSecrets(b)
			})
		}
	}
	all.Wait()
}

// tellSecrets needs the lock of the box's secrets. It waits for no key and no command.
func (s *Service) tellSecrets(b *box) {
	r, changes := b.row(), s.vault.Changes()
	if r.State != api.Running || b.secrets.told.Load() == changes {
		return
	}
	list, _ := s.realSecrets(r, func(name string) (string, error) { return s.vault.Peek(name), nil })
	ctx, cancel := context.WithTimeout(s.ctx, tellGuestWithin)
	defer cancel()
	// An empty list, after a value that cannot be given, takes them all away until the next run says why.
	if _, err := machine.Call(ctx, s.Machine, r.ID, wire.SetSecrets, wire.Secrets{Sandbox: r.ID, List: list}); err == nil {
		b.secrets.told.Store(changes)
	} else if !api.IsCode(err, api.CodeUnavailable) {
		s.warn("update a sandbox's secrets", err)
	}
}

// tendSecrets ends those whose time is over, and tells the guests that were out of reach at a change.
func (s *Service) tendSecrets() {
	before := s.vault.Changes()
	s.warn("record a secret's expiry", s.vault.Expire(s.secretEvent(auth.Caller{}, api.EventSecretExpired)))
	changes := s.vault.Changes()
	if changes != before {
		s.spawn(s.spreadSecrets)
		return
	}
	for _, b := range s.boxesWhere(func(r *record) bool { return len(r.Secrets) > 0 }) {
		if r := b.row(); r.State == api.Running && r.hasRealSecrets() && b.secrets.told.Load() != changes {
			s.spawn(func() {
				if b.secrets.mu.TryLock() {
					defer b.secrets.mu.Unlock()
					s.tellSecrets(b)
				}
			})
		}
	}
}
