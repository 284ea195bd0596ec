//go:build linux

// Package netns works in a sandbox's network namespace from outside it. The
// namespace has only a loopback, so the wall is the kernel's, and all that is
// here opens doors: to the manager, and from it to the sandbox's ports.
package netns

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	dnsPort = 53
	// doorPort takes every outgoing connection. No program inside can bind so low a port.
	doorPort = 1022
	// MaxConnections bounds those that one sandbox has open or waiting.
	MaxConnections = 1024
)

var (
	loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	loopback6 = netip.IPv6Loopback()
	// self is the sandbox's own address. Without one, getaddrinfo takes the network to be down.
	self = netip.AddrFrom4([4]byte{198, 18, 0, 1})
)

// Net is one sandbox's network.
type Net struct {
	// open returns the namespace. Most sandboxes without egress never need it.
	open    func() (*os.File, error)
	names   names
	proxied bool

	ctx    context.Context
	cancel context.CancelFunc
	// served is closed once handler is set.
	served  chan struct{}
	handler Handler
	slots   chan struct{}

	mu        sync.Mutex
	namespace *os.File
	diag      *netlink.Conn
	// doors holds the guest's own sockets by port.
	doors     map[uint16][]io.Closer
	hostPorts []uint16
}

// New returns the network of the namespace that open yields.
func New(open func() (*os.File, error)) *Net {
	n := &Net{open: open, served: make(chan struct{}), slots: make(chan struct{}, MaxConnections), doors: map[uint16][]io.Closer{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// Close resets every connection, and lets go of the namespace.
func (n *Net) Close() {
	n.cancel()
	n.mu.Lock()
	defer n.mu.Unlock()
	for port := range n.doors {
		n.closeDoor(port)
	}
	if n.diag != nil {
		_ = n.diag.Close()
	}
	if n.namespace != nil {
		_ = n.namespace.Close()
	}
}

// Context ends when the network is closed.
func (n *Net) Context() context.Context { return n.ctx }

func (n *Net) closeDoor(port uint16) {
	for _, socket := range n.doors[port] {
		_ = socket.Close()
	}
	delete(n.doors, port)
}

// inside runs work on a thread in the namespace. The caller holds mu. Sockets
// stay where they were made, so any thread can use them afterwards.
func (n *Net) inside(work func() error) error { return <-n.enter(work) }

// enter is inside without the wait for work.
func (n *Net) enter(work func() error) <-chan error {
	entered, done := make(chan struct{}), make(chan error, 1)
	err := n.ctx.Err()
	if err == nil && n.namespace == nil {
		n.namespace, err = n.open()
	}
	if err != nil {
		done <- err
		return done
	}
	go func() {
		// Never unlocked: an ordinary user's thread has no way back, so it ends here.
		runtime.LockOSThread()
		err := unix.Setns(int(n.namespace.Fd()), unix.CLONE_NEWNET)
		close(entered)
		if err != nil {
			done <- fmt.Errorf("enter the sandbox's network: %w", err)
			return
		}
		done <- work()
	}()
	<-entered
	return done
}

// listen opens a door. It must be called inside.
func (n *Net) listen(addr netip.Addr, port uint16, serve func(*net.TCPConn)) error {
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	listener, err := config.Listen(n.ctx, "tcp", netip.AddrPortFrom(addr, port).String())
	if err != nil {
		return err
	}
	n.doors[port] = append(n.doors[port], listener)
	go n.accept(listener.(*net.TCPListener), serve)
	return nil
}

func (n *Net) accept(listener *net.TCPListener, serve func(*net.TCPConn)) {
	for conn := range wire.Accepted(listener) {
		select {
		case <-n.served:
		case <-n.ctx.Done():
			wire.Reset(conn)
			return
		}
		select {
		case n.slots <- struct{}{}:
			go func() {
				defer func() { <-n.slots }()
				// It does nothing to a connection that has been closed.
				defer wire.Reset(conn)
				defer context.AfterFunc(n.ctx, func() { wire.Reset(conn) })()
				serve(conn)
			}()
		default:
			n.handler.Overflow()
			wire.Reset(conn)
		}
	}
}
