package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// StartPresetSignIn begins a sign-in to a coding agent's subscription.
func (c *Client) StartPresetSignIn(ctx context.Context, preset string) (api.PresetSignIn, error) {
	return call[api.PresetSignIn](ctx, c, http.MethodPost, "/v1/presets/"+url.PathEscape(preset)+"/sign-in", nil)
}

// FinishPresetSignIn completes it with a code, or without one waits for the browser.
func (c *Client) FinishPresetSignIn(ctx context.Context, preset string, request api.FinishSignIn) (api.Secret, error) {
	return call[api.Secret](ctx, c, http.MethodPost, "/v1/presets/"+url.PathEscape(preset)+"/sign-in/finish", request)
}
