//go:build linux

package netns

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const dialWithin = 10 * time.Second

// SetHostPorts makes just these ports of the sandbox's localhost lead to the
// handler. It returns those that are taken.
func (n *Net) SetHostPorts(ports []uint16) (taken []uint16, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hostPorts = slices.DeleteFunc(n.hostPorts, func(port uint16) bool {
		if slices.Contains(ports, port) {
			return false
		}
		n.closeDoor(port)
		return true
	})
	if !slices.ContainsFunc(ports, func(port uint16) bool { return !slices.Contains(n.hostPorts, port) }) {
		return nil, nil
	}
	err := n.inside(func() error {
		for _, port := range ports {
			if port == 0 || slices.Contains(n.hostPorts, port) {
				continue
			}
			if n.doors[port] == nil && n.openHostPort(port) {
				n.hostPorts = append(n.hostPorts, port)
			} else {
				taken = append(taken, port)
			}
		}
		return nil
	})
	return taken, err
}

func (n *Net) openHostPort(port uint16) bool {
	serve := func(conn *net.TCPConn) { n.pass(conn, n.call(conn, localAddr(conn), "", port)) }
	// A machine may have no IPv6.
	if n.listen(loopback4, port, serve) != nil || errors.Is(n.listen(loopback6, port, serve), unix.EADDRINUSE) {
		n.closeDoor(port)
		return false
	}
	return true
}

// Dial connects to a program's port, on whichever of the sandbox's addresses it listens.
func (n *Net) Dial(ctx context.Context, port uint16) (conn *net.TCPConn, _ error) {
	closed := wire.Errorf("port_closed", "nothing listens on port %d in the sandbox", port).Hintf("Start the server, and try again.")
	addrs := []netip.Addr{loopback4, loopback6}
	listeners, _ := n.listeners()
	for _, listener := range listeners {
		if listener.Port() == port && !listener.Addr().IsUnspecified() {
			addrs = append(addrs, listener.Addr())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, dialWithin)
	defer cancel()

	n.mu.Lock()
	if n.doors[port] != nil {
		n.mu.Unlock()
		return nil, closed
	}
	done := n.enter(func() (err error) {
		// An address is dialled by the calling goroutine, and so on this thread.
		dialer := net.Dialer{KeepAlive: -1}
		for _, addr := range addrs {
			if conn, err = dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, netip.AddrPortFrom(addr, port)); err == nil {
				return nil
			}
		}
		return closed
	})
	n.mu.Unlock()
	err := <-done
	return conn, err
}

// Ports returns, in order, the TCP ports on which the sandbox's programs listen.
func (n *Net) Ports() (ports []uint16, _ error) {
	listeners, err := n.listeners()
	for _, listener := range listeners {
		ports = append(ports, listener.Port())
	}
	slices.Sort(ports)
	return slices.Compact(ports), err
}
