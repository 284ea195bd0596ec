//go:build linux

package netns

import (
	"cmp"
	"context"
	"encoding/binary"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Call is a connection that a program wants.
type Call struct {
	// Host is "" for one of the host's ports.
	Host string
	Port uint16
	// First is what the program had sent already. The handler passes it on.
	First []byte

	net  *Net
	conn *net.TCPConn
	// from and to are as the program sees them.
	from, to netip.AddrPort
}

// Handler gets a sandbox's connections made.
type Handler interface {
	// Connect returns the far end, or why there is none. It must give up when ctx ends.
	Connect(ctx context.Context, call Call) (*wire.Conn, error)
	// Overflow tells of a connection that was refused for being over [MaxConnections].
	Overflow()
}

// Serve lets connections through to h. Until then they wait.
func (n *Net) Serve(h Handler) {
	n.handler = h
	close(n.served)
}

// OpenEgress sends the sandbox's outgoing connections to the handler. The
// warning says that only programs that obey [Net.Env] will get there.
func (n *Net) OpenEgress() (warning *wire.Error, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	err := n.inside(func() error {
		err := fault.At("net.redirect")
		if err == nil {
			err = redirect()
		}
		if err != nil {
			n.proxied = true
			warning = wire.Errorf("egress_by_proxy", "only programs that obey HTTPS_PROXY can reach the network, since nftables does not work here: %v", err).
				Hintf("Load its modules with `sudo modprobe -a nft_chain_nat nft_redir`, and start the sandbox again.")
			return n.listen(loopback4, doorPort, n.serveProxy)
		}
		return cmp.Or(route(), n.listenDNS(), n.listen(loopback4, doorPort, n.serveRedirected))
	})
	if err != nil {
		return nil, wire.Errorf("network_failed", "cannot set up the sandbox's network: %v", err).Hintf("Run `draftbox doctor`, or do without by --no-net.")
	}
	return warning, nil
}

func (n *Net) serveRedirected(conn *net.TCPConn) {
	to, err := originalTarget(conn)
	if err != nil || to.Addr().IsLoopback() {
		return
	}
	host := to.Addr().String()
	if synthetic.Contains(to.Addr()) {
		if host = n.names.name(to.Addr()); host == "" {
			return
		}
	}
	call := n.call(conn, to, host, to.Port())
	call.First = readWaiting(conn)
	n.pass(conn, call)
}

// readWaiting takes what has come, and waits for nothing.
func readWaiting(conn *net.TCPConn) (got []byte) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			buffer := make([]byte, 4<<10)
			n, _ := unix.Read(int(fd), buffer)
			got = buffer[:max(n, 0)]
		})
	}
	return got
}

func (n *Net) call(conn *net.TCPConn, to netip.AddrPort, host string, port uint16) Call {
	return Call{Host: host, Port: port, net: n, conn: conn, from: conn.RemoteAddr().(*net.TCPAddr).AddrPort(), to: to}
}

func localAddr(conn *net.TCPConn) netip.AddrPort { return conn.LocalAddr().(*net.TCPAddr).AddrPort() }

func (n *Net) pass(conn *net.TCPConn, call Call) {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	if far, err := n.handler.Connect(ctx, call); err == nil {
		_ = wire.Relay(ctx, conn, far, nil)
	}
}

func originalTarget(conn *net.TCPConn) (target netip.AddrPort, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return target, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		// The option is a sockaddr_in, and this getter has room for one.
		var got *unix.IPv6Mreq
		if got, err = unix.GetsockoptIPv6Mreq(int(fd), unix.SOL_IP, unix.SO_ORIGINAL_DST); err == nil {
			target = netip.AddrPortFrom(netip.AddrFrom4([4]byte(got.Multiaddr[4:8])), binary.BigEndian.Uint16(got.Multiaddr[2:4]))
		}
	})
	return target, cmp.Or(controlErr, err)
}
