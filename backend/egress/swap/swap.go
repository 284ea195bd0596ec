// Package swap puts secrets' values in place of their placeholders, in the
// headers of requests to their hosts, and masks them in the replies. To do
// that it ends TLS, with a CA that only one sandbox trusts.
package swap

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"regexp"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	tlsHandshake = 22
	maxHead      = 128 << 10
	maxStreams   = 100
	// patience bounds a handshake, and the head of a request.
	patience = time.Minute
)

var (
	startsHTTP = regexp.MustCompile(`^[A-Z]{3,16} (/|https?://)`)
	// quiet takes what net/http would log, which may quote a value.
	quiet = log.New(io.Discard, "", 0)
)

// Secret is one that a sandbox has as a placeholder.
type Secret struct{ Name, Placeholder string }

// Site is a host that placeholders are swapped for, as one connection reaches it.
type Site struct {
	// Host is normalised.
	Host      string
	Port      uint16
	Authority *Authority
	// Roots verify the real server. Nil stands for the system's.
	Roots func() (*x509.CertPool, error)
	// Redial makes another connection to the same address.
	Redial func(context.Context) (egress.Link, error)
	Counts *egress.Counts
	Sent   *Sent

	// Secrets and Value are asked for each request.
	Secrets func() []Secret
	Value   func(ctx context.Context, name string) (string, error)
	// Rejected is told of a value that got a 401, before the program is.
	Rejected func(name, value string)
	// Failed tells the user what the program was told, or could not be.
	Failed func(why, hint string)
}

// Carry is [egress.Relay] with the swap. What is neither TLS nor HTTP is only
// relayed, and its names are checked unless anyName is set.
func (s *Site) Carry(ctx context.Context, inside egress.Inside, link egress.Link, anyName bool) error {
	defer link.Close()
	program, server := readAhead(inside), readAhead(link.Conn)
	var first []byte
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-program.ready:
		first = program.first
	case <-server.ready:
		// Neither protocol lets the server speak first.
	}
	inside, link.Conn = aheadInside{inside, program}, aheadConn{link.Conn, server}
	secure := len(first) > 0 && first[0] == tlsHandshake
	if !secure && !startsHTTP.Match(first) {
		name := s.Host
		if anyName {
			name = ""
		}
		return egress.Relay(ctx, inside, link.Conn, name, s.Counts)
	}

	ctx, cancel := context.WithCancel(ctx)
	conn, ended := pipe(inside)
	p := newProxy(ctx, s, link, server.ready, secure)
	defer func() {
		cancel()
		_ = conn.Close()
		p.wait()
	}()
	if err := p.serve(conn); err != nil {
		_ = conn.Close()
	}
	return egress.AwaitBoth(ctx, ended)
}

// serve returns once conn is being served.
func (p *proxy) serve(conn net.Conn) (err error) {
	if p.secure {
		if conn, err = p.greet(conn); err != nil {
			return err
		}
	}
	server := &http.Server{
		Handler: p, ErrorLog: quiet, MaxHeaderBytes: maxHead, ReadHeaderTimeout: patience, DisableGeneralOptionsHandler: true,
		BaseContext: func(net.Listener) context.Context { return p.ctx }, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
	}
	listener := &oneConn{conn: conn}
	if err := server.Serve(listener); !listener.taken {
		return err
	}
	return nil
}

// greet ends the program's TLS.
func (p *proxy) greet(conn net.Conn) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	secured := tls.Server(conn, &tls.Config{
		NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if name, _ := hostrule.Normalise(hello.ServerName); hello.ServerName != "" && name != p.Host {
				return nil, errOtherHost("TLS hello", hello.ServerName)
			}
			return p.Authority.leaf(p.Host)
		},
	})
	err := secured.HandshakeContext(ctx)
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		p.Failed(refusal.Detail, refusal.Hint)
	} else if err != nil && !errors.Is(err, io.EOF) && p.ctx.Err() == nil {
		p.Failed("the program broke off TLS with the sandbox's CA, which stands in for a secret's hosts: "+err.Error(),
			"Have it trust $SSL_CERT_FILE. If the secret got this host after the sandbox started, stop and start the sandbox.")
	}
	return secured, err
}

func errOtherHost(where, said string) error {
	return api.Errorf(api.CodeForbidden, "its %s names %.100q, which is not the host that was allowed", where, said).
		Hintf("Connect to each host by its own name.")
}
