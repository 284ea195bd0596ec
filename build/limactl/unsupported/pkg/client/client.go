// Package client refuses to control a user-v2 network.
package client

import (
	"errors"
	"net/http"

	"github.com/containers/gvisor-tap-vsock/pkg/types"
)

type Client struct{}

func New(*http.Client, string) *Client { return new(Client) }

func (*Client) Expose(*types.ExposeRequest) error     { return errors.ErrUnsupported }
func (*Client) Unexpose(*types.UnexposeRequest) error { return errors.ErrUnsupported }
func (*Client) AddDNS(*types.Zone) error              { return errors.ErrUnsupported }
