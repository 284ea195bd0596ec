package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/store"
)

const auditSecretKey = "secret.key"

func (s *Service) openVault(ctx context.Context) (err error) {
	s.vault, err = secret.Open(ctx, secret.Parts{Store: s.Store, KeyFile: s.Home.SecretKey(), Passphrase: s.Passphrase, Untrusted: s.untrustedFolders})
	s.keepSignIns()
	return err
}

// untrustedFolders lists those from which the manager runs no program.
func (s *Service) untrustedFolders() []string {
	dirs := s.writableMounts()
	for _, b := range s.boxes() {
		dirs = append(dirs, b.row().Project)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// secretEvent records a change to a secret. It is about no sandbox, so no agent hears of it.
func (s *Service) secretEvent(caller auth.Caller, kind string) secret.Also {
	return func(tx store.Tx, info secret.Info) error {
		detail := info.Name
		if kind == api.EventSecretSet {
			detail += ", source " + info.Source + ", hosts " + cmp.Or(strings.Join(info.Hosts, " "), "none")
			if !info.ExpiresAt.IsZero() {
				detail += ", until " + info.ExpiresAt.Format(time.RFC3339)
			}
		}
		return s.events.Add(tx, auth.Target{}, api.Event{Type: kind, Detail: detail, By: caller.ID, As: caller.Holder})
	}
}

// Secrets lists the secrets, without their values.
func (s *Service) Secrets(caller auth.Caller) ([]api.Secret, error) {
	if err := caller.May(auth.UseSecrets); err != nil {
		return nil, err
	}
	list := s.vault.List()
	for i := range list {
		list[i].Sandboxes = s.holdersOf(list[i].Name)
	}
	return list, nil
}

func (s *Service) holdersOf(name string) []string {
	names := []string{}
	for _, b := range s.boxes() {
		if r := b.row(); slices.ContainsFunc(r.Secrets, func(g givenSecret) bool { return g.Name == name }) {
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return names
}

// SetSecret stores a secret. The sandboxes that have one of that name get the new one.
func (s *Service) SetSecret(ctx context.Context, caller auth.Caller, name string, request api.SetSecret) (api.Secret, error) {
	spec := secret.Spec{Content: secret.Content{Value: string(request.Value)}, Command: api.Strings(request.Command), Hosts: request.Hosts}
	if err := cmp.Or(caller.May(auth.UseSecrets), parseInto("ttl", request.TTL, profile.ParseDuration, &spec.TTL)); err != nil {
		return api.Secret{}, err
	}
	return s.putSecret(ctx, caller, name, spec)
}

// putSecret is the one way to store a secret. The caller's right has been checked.
func (s *Service) putSecret(ctx context.Context, caller auth.Caller, name string, spec secret.Spec) (api.Secret, error) {
	info, err := s.vault.Set(ctx, name, spec, s.secretEvent(caller, api.EventSecretSet))
	if err != nil {
		return api.Secret{}, err
	}
	s.spreadSecrets()
	stored := info.API()
	stored.Sandboxes = s.holdersOf(name)
	return stored, nil
}

// RemoveSecret revokes a secret, in running sandboxes too.
func (s *Service) RemoveSecret(caller auth.Caller, name string) error {
	err := caller.May(auth.UseSecrets)
	if err == nil {
		err = s.vault.Remove(name, s.secretEvent(caller, api.EventSecretRemoved))
	}
	if err == nil {
		s.spreadSecrets()
	}
	return err
}

// SecretKey says where the key of the secrets comes from.
func (s *Service) SecretKey(caller auth.Caller) (api.SecretKey, error) {
	if err := caller.May(auth.UseSecrets); err != nil {
		return api.SecretKey{}, err
	}
	return s.vault.Key()
}

// SetSecretKey puts the key of the secrets under another source.
func (s *Service) SetSecretKey(ctx context.Context, caller auth.Caller, request api.SetSecretKey) (api.SecretKey, error) {
	err := caller.May(auth.UseSecrets)
	if err == nil && request.Passphrase != "" && request.Source != api.KeyPassphrase {
		err = api.Errorf(api.CodeInvalidRequest, "the source %s takes no passphrase", request.Source).Hintf("Leave it out, or choose the source passphrase.")
	}
	if err == nil {
		err = s.vault.Protect(ctx, request.Source, string(request.Passphrase))
	}
	if err != nil {
		return api.SecretKey{}, err
	}
	s.auditAccess(caller, auditSecretKey, "source "+request.Source)
	return s.vault.Key()
}

// UnlockSecrets gets the key of the secrets with its passphrase.
func (s *Service) UnlockSecrets(ctx context.Context, caller auth.Caller, request api.UnlockSecrets) error {
	if err := caller.May(auth.UseSecrets); err != nil {
		return err
	}
	err := s.vault.Unlock(ctx, string(request.Passphrase))
	if err == nil {
		s.auditAccess(caller, auditSecretKey, "unlocked")
	} else if api.IsCode(err, api.CodeSecretsLocked) {
		s.auditAccess(caller, auditSecretKey, "a wrong passphrase was refused")
	}
	return err
}

// checkSecretKey is the doctor's.
func (s *Service) checkSecretKey(ctx context.Context) api.Check {
	const name = "secrets"
	source, made, err := s.vault.TryKey(ctx)
	where := map[string]string{api.KeyKeychain: "in the system's keychain", api.KeyPassphrase: "under a passphrase", api.KeyFile: "in an owner-only key file, " + s.Home.SecretKey()}[source]
	switch {
	case err != nil:
		check := failed(name, err)
		if api.IsCode(err, api.CodeSecretsLocked) {
			check.Status = api.CheckWarn
		}
		return check
	case !made && source == api.KeyKeychain:
		return passed(name, "none yet; their key will be in the system's keychain, or in an owner-only key file if no keychain answers")
	case !made:
		return passed(name, "none yet; their key will be %s", where)
	case source == api.KeyFile:
		return api.Check{
			Name: name, Status: api.CheckWarn, Message: "their key is " + where + ", so a copy of the state folder reveals them",
			Hint: "Run `draftbox secret key keychain` or `draftbox secret key passphrase`.",
		}
	}
	return passed(name, "their key is %s", where)
}
