package swap

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/egress"
)

const (
	// maxConns bounds the connections to a server without HTTP/2, for one of a program's.
	maxConns = 32
	keepIdle = 90 * time.Second
)

// upstream reaches the real server for one connection of a program's.
type upstream struct {
	*Site
	// ctx ends with that connection.
	ctx    context.Context
	secure bool
	// local says that what is sent stays on this computer.
	local bool

	// first was dialled before the program spoke. It is of no use once stale is closed.
	first egress.Link
	stale <-chan struct{}
	taken atomic.Bool
}

// staysLocal is false through a proxy, even one on the loopback, which may be a tunnel's end.
func staysLocal(link egress.Link) bool {
	return link.Address.Addr().IsLoopback() && link.RemoteAddr().String() == link.Address.String()
}

func (u *upstream) newTransport() (*http.Transport, error) {
	t := &http.Transport{
		DialContext: u.dial, ForceAttemptHTTP2: true, DisableCompression: true, MaxConnsPerHost: maxConns, MaxResponseHeaderBytes: 8 * maxHead,
		TLSHandshakeTimeout: patience, IdleConnTimeout: keepIdle, ExpectContinueTimeout: time.Second,
	}
	if !u.secure {
		return t, nil
	}
	roots, err := u.Roots()
	t.TLSClientConfig = &tls.Config{RootCAs: roots}
	return t, err
}

func (u *upstream) dial(context.Context, string, string) (_ net.Conn, err error) {
	link, usable := u.first, !u.taken.Swap(true)
	select {
	case <-u.stale:
		usable = false
	default:
	}
	if !usable {
		if link, err = u.Redial(u.ctx); err != nil {
			return nil, err
		}
	}
	if u.local && !u.secure && !staysLocal(link) {
		_ = link.Close()
		return nil, errors.New("it is no longer on this computer")
	}
	return counted{link.Conn, u.Counts, context.AfterFunc(u.ctx, func() { _ = link.Close() })}, nil
}
