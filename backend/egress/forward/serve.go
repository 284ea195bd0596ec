package forward

import (
	"context"
	"net"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// maxConnections bounds those of one forward.
const maxConnections = 512

type forward struct {
	to       wire.PortRef
	hostPort uint16
	// stop is nil while the host's port is not being served.
	stop func()
}

func (one *forward) close() {
	if one != nil && one.stop != nil {
		one.stop()
	}
}

// listen takes a port on both loopbacks, or else `localhost` could lead to another program.
func listen(port uint16) (listeners []*net.TCPListener, _ error) {
	for _, ip := range []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: int(port)})
		if err == nil {
			listeners = append(listeners, listener)
		} else if ip.To4() != nil || hasIPv6() {
			closeAll(listeners)
			return nil, errTaken(port, err.Error())
		}
	}
	return listeners, nil
}

func hasIPv6() bool {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv6loopback})
	return err == nil && listener.Close() == nil
}

func closeAll(listeners []*net.TCPListener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

// serve can be repeated.
func (f *Forwards) serve(one *forward) error {
	if one.stop != nil {
		return nil
	}
	listeners, err := listen(one.hostPort)
	if err == nil {
		f.start(one, listeners)
	}
	return err
}

func (f *Forwards) start(one *forward, listeners []*net.TCPListener) {
	ctx, cancel := context.WithCancel(f.ctx)
	context.AfterFunc(ctx, func() { closeAll(listeners) })
	one.stop = func() {
		closeAll(listeners)
		cancel()
	}
	slots := make(chan struct{}, maxConnections)
	for _, listener := range listeners {
		go f.accept(ctx, listener, one.to, slots)
	}
}

func (f *Forwards) accept(ctx context.Context, listener *net.TCPListener, to wire.PortRef, slots chan struct{}) {
	for conn := range wire.Accepted(listener) {
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				f.open.Add(1)
				defer f.open.Add(-1)
				if inside, err := f.dial(ctx, to); err == nil {
					_ = wire.Relay(ctx, conn, inside, nil)
				} else {
					wire.Reset(conn)
				}
			}()
		default:
			wire.Reset(conn)
		}
	}
}
