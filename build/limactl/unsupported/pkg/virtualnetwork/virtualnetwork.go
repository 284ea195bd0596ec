// Package virtualnetwork refuses to make a user-v2 or vz network.
package virtualnetwork

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/containers/gvisor-tap-vsock/pkg/types"
)

type VirtualNetwork struct{}

func New(*types.Configuration) (*VirtualNetwork, error) { return nil, errors.ErrUnsupported }

func (*VirtualNetwork) Mux() *http.ServeMux                        { return http.NewServeMux() }
func (*VirtualNetwork) AcceptQemu(context.Context, net.Conn) error { return errors.ErrUnsupported }
func (*VirtualNetwork) AcceptBess(context.Context, net.Conn) error { return errors.ErrUnsupported }

func (*VirtualNetwork) DialContextTCP(context.Context, string) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}
