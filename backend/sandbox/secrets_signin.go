package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/guard/secret/signin"
	"github.com/draftbox-dev/draftbox/backend/preset"
)

const (
	auditSecretRefreshed = "secret.refreshed"
	auditSecretSignedOut = "secret.signed_out"
)

// subscriptions are the sign-ins to coding agents' providers.
type subscriptions struct {
	flows  signin.Flows
	keeper signin.Keeper
}

func (s *Service) keepSignIns() {
	keeper := &s.subscriptions.keeper
	keeper.Store = signin.InVault{Vault: s.vault}
	keeper.Refreshed = func(name, refused string) {
		if refused == "" {
			s.auditAccess(auth.Caller{}, auditSecretRefreshed, name)
		} else {
			s.auditAccess(auth.Caller{}, auditSecretSignedOut, name+": "+refused)
		}
	}
	s.vault.Renew = func(ctx context.Context, name string, _ secret.Content) (string, error) {
		return keeper.Token(ctx, name)
	}
}

// secretRejected refreshes a sign-in whose token got a 401, so that the program's next try works.
func (s *Service) secretRejected(name, value string) {
	if info, err := s.vault.Lookup(name); err == nil && info.Source == api.SecretSignedIn {
		_, err = s.subscriptions.keeper.Instead(s.ctx, name, value)
		s.warn("refresh a sign-in", err)
	}
}

func (s *Service) signInPreset(caller auth.Caller, name string) (preset.Preset, error) {
	if err := caller.May(auth.UseSecrets); err != nil {
		return preset.Preset{}, err
	}
	p, err := s.presets().Get(name)
	if err == nil && p.SignIn == nil {
		err = api.Errorf(api.CodeUnsupported, "Draftbox cannot sign in to a subscription of %s", p.Title).
			Hintf("Use an API key. `draftbox agent %s` asks for one if it needs one.", p.Name)
	}
	return p, err
}

// StartPresetSignIn begins a sign-in to a coding agent's subscription.
func (s *Service) StartPresetSignIn(ctx context.Context, caller auth.Caller, name string) (api.PresetSignIn, error) {
	p, err := s.signInPreset(caller, name)
	if err == nil {
		// A locked vault is better met now than with a code that is spent.
		_, _, err = s.vault.TryKey(ctx)
	}
	if err != nil {
		return api.PresetSignIn{}, err
	}
	return s.subscriptions.flows.Start(s.ctx, p.Name, *p.SignIn, func(ctx context.Context, login signin.Login) (api.Secret, error) {
		return s.putSecret(ctx, caller, p.SignIn.Secret, p.SignIn.Spec(login))
	})
}

// FinishPresetSignIn completes it with a code, or without one waits for the browser.
func (s *Service) FinishPresetSignIn(ctx context.Context, caller auth.Caller, name string, request api.FinishSignIn) (api.Secret, error) {
	p, err := s.signInPreset(caller, name)
	if err != nil {
		return api.Secret{}, err
	}
	return s.subscriptions.flows.Finish(ctx, p.Name, string(request.Code))
}

// checkSignedIn asks for a new sign-in where the provider has ended one, so that no API key is billed in its place.
func (s *Service) checkSignedIn(name string) error {
	for _, one := range s.vault.List() {
		if p := one.Problem; one.Name == name && p != nil && p.Code == string(api.CodeSignedOut) {
			return api.Errorf(api.CodeKeyNeeded, "%s", p.Message).Hintf("%s To use an API key instead, run `draftbox secret rm %s`.", p.Hint, name)
		}
	}
	return nil
}
