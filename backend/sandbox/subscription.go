package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/guard/secret/signin"
)

// subscriptions are the sign-ins to coding agents' providers.
type subscriptions struct {
	flows  signin.Flows
	keeper signin.Keeper
}

func (u *subscriptions) keepIn(vault *secret.Vault) {
	u.keeper.Store = signin.InVault{Vault: vault}
	vault.Renew = func(ctx context.Context, name string, _ secret.Content) (string, error) {
		return u.keeper.Token(ctx, name)
	}
}

// secretRejected refreshes a sign-in whose token got a 401, so that the program's next try works.
func (s *Service) secretRejected(name, value string) {
	if info, err := s.vault.Lookup(name); err == nil && info.Source == api.SecretSignedIn {
		_, err = s.subscriptions.keeper.Instead(s.ctx, name, value)
		s.warn("refresh a sign-in", err)
	}
}
