// Package forwarder refuses to forward UDP.
package forwarder

import (
	"errors"
	"net"
)

type UDPProxy struct{}

func NewUDPProxy(net.PacketConn, func(net.Addr) (net.Conn, error)) (*UDPProxy, error) {
	return nil, errors.ErrUnsupported
}

func (*UDPProxy) Run()         {}
func (*UDPProxy) Close() error { return nil }
