package swap

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	// testHost is in the certificate of httptest's servers. It is never looked up.
	testHost    = "example.com"
	placeholder = "sk-draftboxAAAABBBBCCCCDDDD"
	value       = "sk-made/up+value-0123456789"
)

var stars = strings.Repeat("*", len(value))

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a program, the swap and a server.
type fixture struct {
	Site
	t         *testing.T
	server    *httptest.Server
	url       string
	transport *http.Transport
	// address is what the server is said to be at.
	address netip.AddrPort

	mu             sync.Mutex
	value          string
	err            error
	told, rejected []string
}

// setUp takes "http", "https" or "h2", for both sides.
func setUp(t *testing.T, protocol string, handler http.HandlerFunc) *fixture {
	f := &fixture{t: t, server: httptest.NewUnstartedServer(handler), value: value}
	f.server.Config.ErrorLog, f.server.EnableHTTP2 = quiet, protocol == "h2"
	f.address = netip.MustParseAddrPort(f.server.Listener.Addr().String())
	f.Host, f.Port, f.Counts, f.Sent = testHost, f.address.Port(), new(egress.Counts), new(Sent)
	f.Authority = must(newAuthority([]byte("seed"), "one"))
	roots, inside := x509.NewCertPool(), x509.NewCertPool()
	if f.url = "https://" + hostrule.Join(f.Host, f.Port); protocol == "http" {
		f.url = strings.Replace(f.url, "https", "http", 1)
		f.server.Start()
	} else {
		f.server.StartTLS()
		roots.AddCert(f.server.Certificate())
	}
	t.Cleanup(f.server.Close)
	inside.AppendCertsFromPEM(must(f.Authority.Certificate([]string{testHost})))

	f.Roots = func() (*x509.CertPool, error) { return roots, nil }
	f.Redial = func(context.Context) (egress.Link, error) {
		conn, err := net.Dial("tcp", f.server.Listener.Addr().String())
		return egress.Link{Conn: conn, Address: f.address}, err
	}
	f.Secrets = func() []Secret { return []Secret{{"KEY", placeholder}} }
	f.Value = func(context.Context, string) (v string, err error) {
		f.locked(func() { v, err = f.value, f.err })
		return v, err
	}
	f.Rejected = func(name, value string) { f.locked(func() { f.rejected = append(f.rejected, name+"="+value) }) }
	f.Failed = func(why, _ string) { f.locked(func() { f.told = append(f.told, why) }) }
	f.transport = &http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return f.connect(), nil },
		TLSClientConfig: &tls.Config{RootCAs: inside}, ForceAttemptHTTP2: protocol == "h2", DisableCompression: true,
	}
	return f
}

func eachProtocol(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *fixture)) {
	for _, protocol := range []string{"http", "https", "h2"} {
		t.Run(protocol, func(t *testing.T) { test(t, setUp(t, protocol, handler)) })
	}
}

func (f *fixture) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// connect returns a program's end of a connection that the swap carries.
func (f *fixture) connect() net.Conn {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	program := must(net.Dial("tcp", listener.Addr().String()))
	inside, link := must(listener.Accept()).(*net.TCPConn), must(f.Redial(f.t.Context()))
	go func() {
		defer inside.Close()
		_ = f.Carry(f.t.Context(), inside, link, false)
	}()
	return program
}

// request has the placeholder in X-Key, unless the headers, in pairs, say otherwise.
func (f *fixture) request(path string, headers ...string) *http.Request {
	r := must(http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.url+path, nil))
	r.Header.Set("X-Key", placeholder)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

type answer struct {
	status          int
	body            string
	header, trailer http.Header
}

func (f *fixture) do(r *http.Request) answer {
	f.t.Helper()
	reply, err := f.transport.RoundTrip(r)
	if err != nil {
		f.t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		f.t.Fatal(err)
	}
	return answer{reply.StatusCode, string(body), reply.Header, reply.Trailer}
}

// refuses checks that both the program and the user are told why.
func (f *fixture) refuses(r *http.Request, status int, why string) {
	f.t.Helper()
	got := f.do(r)
	f.locked(func() {
		if told := strings.Join(f.told, "\n"); got.status != status || !strings.Contains(got.body, why) || !strings.Contains(told, why) || strings.Contains(got.body+told, value) {
			f.t.Errorf("want %d for %q, got %+v, and the user was told %q", status, why, got, told)
		}
	})
}
