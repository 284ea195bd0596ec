package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// secretsPrefix starts each route here. None is a POST, so no idempotency key stores a hash of a value or a passphrase.
const secretsPrefix = "/v1/secret"

// NamedSecret is the secret that a route is about.
type NamedSecret struct {
	Name string `path:"name" doc:"The secret's name."`
}

func (r router) secretRoutes() {
	reply(r, route{"listSecrets", "GET /v1/secrets", "List secrets, without their values", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Secret, error) { return r.service.Secrets(c) })
	reply(r, route{"setSecret", "PUT /v1/secrets/{name}", "Store or replace a secret", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			NamedSecret
			Body api.SetSecret
		}) (api.Secret, error) {
			return r.service.SetSecret(ctx, c, in.Name, in.Body)
		})
	act(r, route{"removeSecret", "DELETE /v1/secrets/{name}", "Revoke a secret, in running sandboxes too", 0},
		func(_ context.Context, c auth.Caller, in *NamedSecret) error {
			return r.service.RemoveSecret(c, in.Name)
		})

	reply(r, route{"getSecretKey", "GET /v1/secret-key", "Tell where the key of the secrets comes from", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) (api.SecretKey, error) {
			return r.service.SecretKey(c)
		})
	reply(r, route{"setSecretKey", "PUT /v1/secret-key", "Put the key of the secrets under another source", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.SetSecretKey]) (api.SecretKey, error) {
			return r.service.SetSecretKey(ctx, c, in.Body)
		})
	act(r, route{"unlockSecrets", "PUT /v1/secret-key/unlock", "Give the manager the passphrase of the secrets", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.UnlockSecrets]) error {
			return r.service.UnlockSecrets(ctx, c, in.Body)
		})
}
