package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Secrets lists the secrets, without their values.
func (c *Client) Secrets(ctx context.Context) ([]api.Secret, error) {
	return call[[]api.Secret](ctx, c, http.MethodGet, "/v1/secrets", nil)
}

// SetSecret stores a secret, or replaces it.
func (c *Client) SetSecret(ctx context.Context, name string, request api.SetSecret) (api.Secret, error) {
	// A value in the name's place must not travel in an address.
	if err := api.CheckSecretName(name); err != nil {
		return api.Secret{}, err
	}
	return call[api.Secret](ctx, c, http.MethodPut, "/v1/secrets/"+name, request)
}

// RemoveSecret revokes a secret, in running sandboxes too.
func (c *Client) RemoveSecret(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, "/v1/secrets/"+url.PathEscape(name), nil)
}

// SecretKey says where the key of the secrets comes from.
func (c *Client) SecretKey(ctx context.Context) (api.SecretKey, error) {
	return call[api.SecretKey](ctx, c, http.MethodGet, "/v1/secret-key", nil)
}

// SetSecretKey puts the key of the secrets under another source.
func (c *Client) SetSecretKey(ctx context.Context, request api.SetSecretKey) (api.SecretKey, error) {
	return call[api.SecretKey](ctx, c, http.MethodPut, "/v1/secret-key", request)
}

// UnlockSecrets gives the manager the passphrase of the secrets, until it exits.
func (c *Client) UnlockSecrets(ctx context.Context, passphrase string) error {
	return c.do(ctx, http.MethodPut, "/v1/secret-key/unlock", api.UnlockSecrets{Passphrase: api.Text(passphrase)})
}
