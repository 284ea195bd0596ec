package image

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestAFailedTransferIsToldInPlainWords(t *testing.T) {
	t.Parallel()
	serve := func(start func(http.Handler) *httptest.Server, handle interceptor) string {
		server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	plainly, denying := serve(httptest.NewServer, answer(200, nil)), serve(httptest.NewServer, answer(403, nil))
	odd := serve(httptest.NewServer, answer(400, []byte(`{"errors": [{"code": "UNSUPPORTED", "message": "not here"}]}`)))
	untrusted := serve(httptest.NewTLSServer, answer(200, nil))
	short := serve(httptest.NewServer, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "9")
		return true
	})
	gone := newRegistry(t)
	leading := serve(httptest.NewServer, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v2/" {
			http.Redirect(w, r, gone.URL+"/?signature=made-up", http.StatusFound)
		}
		return true
	})
	gone.Close()

	// Each dial ends at one of those servers or in a made-up failure, so no name is looked up.
	const far = "registry.invalid"
	to := func(address string) func(*http.Transport) {
		return func(tr *http.Transport) {
			tr.DialContext = func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) }
		}
	}
	failing := func(err error) func(*http.Transport) {
		return func(tr *http.Transport) {
			tr.DialContext = func(context.Context, string, string) (net.Conn, error) {
				return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
			}
		}
	}
	through := func(proxy string) func(*http.Transport) {
		return func(tr *http.Transport) { tr.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy}) }
	}
	asItIs := func(*http.Transport) {}
	for _, c := range []struct {
		host string
		way  func(*http.Transport)
		want string
	}{
		{gone.host, asItIs, gone.host + " cannot be reached (connection refused)"},
		{leading, asItIs, `"` + gone.host + `", to which ` + leading + " leads, cannot be reached"},
		{short, asItIs, "broke off the connection"},
		{odd, asItIs, `answered 400 Bad Request: "UNSUPPORTED: not here"`},
		{far, to(plainly), "does not use HTTPS"},
		{far, to(untrusted), "the certificate of " + far + " is not trusted"},
		{far, failing(&net.DNSError{Err: "no such host", Name: far, Server: "192.0.2.1:53"}), "the name " + far + " cannot be looked up (no such host)"},
		{far, failing(os.ErrDeadlineExceeded), "did not answer in time"},
		{far, through(denying), "your proxy refused the way to " + far + " with 403 Forbidden"},
		{far, through(gone.host), "your proxy cannot be reached (connection refused)"},
	} {
		r := dial(t.Context(), must(name.ParseReference(c.host+"/a")), "a", "pull")
		r.transport.Proxy = nil
		c.way(r.transport)
		_, err := remote.Get(r.ref, append(r.options, remote.WithRetryBackoff(remote.Backoff{Steps: 1}))...)
		err = r.explain(t.Context(), err)
		r.close()
		wantRefusal(t, err, api.CodeRegistryUnreachable, c.want)
		if raw := regexp.MustCompile(`Get |GET |://|dial tcp|x509|made-up`).FindString(err.Error()); raw != "" {
			t.Errorf("%q is in: %v", raw, err)
		}
	}
}
