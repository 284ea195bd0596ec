// Package transport refuses to listen for a user-v2 network.
package transport

import (
	"errors"
	"net"
)

func Listen(string) (net.Listener, error) { return nil, errors.ErrUnsupported }
