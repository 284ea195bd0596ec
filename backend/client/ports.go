package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Ports lists those on which a sandbox listens, and those that are forwarded.
func (c *Client) Ports(ctx context.Context, name string) ([]api.Port, error) {
	return call[[]api.Port](ctx, c, http.MethodGet, sandboxPath(name)+"/ports", nil)
}

// Forward serves a sandbox's port on the host's loopback.
func (c *Client) Forward(ctx context.Context, name string, request api.Forward) (api.Port, error) {
	return call[api.Port](ctx, c, http.MethodPost, sandboxPath(name)+"/ports", request)
}

// CloseForward ends the forward of a sandbox's port, and its connections.
func (c *Client) CloseForward(ctx context.Context, name string, port int) error {
	return c.do(ctx, http.MethodDelete, fmt.Sprintf("%s/ports/%d", sandboxPath(name), port), nil)
}
