package e2b

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

const (
	// portDomain lies between a pass and the manager's port. The SDK's getHost puts "PORT-SANDBOX." before those.
	portDomain     = ".localhost:"
	maxConnections = 512
)

// portHost is a Host that names a port of a sandbox. Each is an origin of its own, and never the manager's.
type portHost struct {
	sandbox, pass string
	port          uint16
}

func parseHost(host, managerPort string) (to portHost, ok bool) {
	labels, local := strings.CutSuffix(strings.ToLower(host), portDomain+managerPort)
	if !local {
		return to, false
	}
	first, pass, _ := strings.Cut(labels, ".")
	number, name, _ := strings.Cut(first, "-")
	port, err := strconv.ParseUint(number, 10, 16)
	return portHost{name, pass, uint16(port)}, err == nil && port != 0 && strings.HasPrefix(name, sandbox.LeasePrefix)
}

func (f *face) servePort(w http.ResponseWriter, r *http.Request, to portHost) {
	// A sandbox's answers are not the manager's to count, and the listener would take a 100 Continue for one.
	if counting, ok := w.(interface{ Unwrap() http.ResponseWriter }); ok {
		w = counting.Unwrap()
	}
	admit := func(c *call) error { return c.enter(to.sandbox, auth.DoorPorts, to.pass) }
	f.handler(admit, func(c *call) error { return c.proxy(to.port) }).ServeHTTP(w, r)
}

// proxy passes one request on, over a connection of its own. That may become a WebSocket.
func (c *call) proxy(port uint16) (failure error) {
	release, err := c.connections.take(c.box.ID, "connections to its ports")
	if err != nil {
		return err
	}
	defer release()
	unanswered := api.Errorf(codeGone, "no HTTP server answers on port %d of the sandbox", port).Hintf("Start one in the background, and wait until it listens.")
	conn, err := c.Service.DialPort(c.ctx, c.caller, c.box.ID, port)
	if err != nil {
		return unanswered
	}
	defer conn.Close()
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "localhost", r.In.URL.RawQuery
			r.Out.Host = r.In.Host
		},
		Transport: &http.Transport{
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return portConn{conn}, nil },
			DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 1 << 20,
		},
		FlushInterval: -1,
		// A sandbox must not be able to fill the manager's log.
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { failure = unanswered },
	}
	// The body is the proxy's from here on.
	c.bodyEnded = true
	proxy.ServeHTTP(c.w, c.r.WithContext(c.ctx))
	return failure
}

// portConn has no deadlines, since it ends with its request.
type portConn struct{ io.ReadWriteCloser }

func (portConn) LocalAddr() net.Addr              { return new(net.TCPAddr) }
func (portConn) RemoteAddr() net.Addr             { return new(net.TCPAddr) }
func (portConn) SetDeadline(time.Time) error      { return nil }
func (portConn) SetReadDeadline(time.Time) error  { return nil }
func (portConn) SetWriteDeadline(time.Time) error { return nil }
