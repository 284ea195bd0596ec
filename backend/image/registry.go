package image

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const (
	// patience is how long a connection may carry nothing either way.
	patience = 2 * time.Minute
	// loginPatience leaves time to answer a keychain's prompt.
	loginPatience = time.Minute
)

// registry is the connection of one pull or push.
type registry struct {
	ref          name.Reference
	name, action string
	options      []remote.Option
	transport    *http.Transport
	// loginErr is why it goes without a login, which a public image does not need.
	loginErr error
}

func dial(ctx context.Context, ref name.Reference, canonical, action string) *registry {
	r := &registry{ref: ref, name: canonical, action: action, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 15 * time.Second, MaxIdleConnsPerHost: parallelBlobs,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
			if reply.StatusCode != http.StatusOK {
				return proxyRefusal(reply.StatusCode)
			}
			return nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: 15 * time.Second}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatient{conn}, nil
		},
	}}
	var login authn.Authenticator
	if login, r.loginErr = findLogin(ctx, ref.Context()); r.loginErr != nil {
		login = authn.Anonymous
	}
	r.options = []remote.Option{
		remote.WithContext(ctx), remote.WithAuth(login), remote.WithTransport(r), remote.WithUserAgent("draftbox"), remote.WithJobs(parallelBlobs),
		// Asking again at a rate limit only prolongs it.
		remote.WithRetryStatusCodes(http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout),
	}
	return r
}

func (r *registry) close() { r.transport.CloseIdleConnections() }

// findLogin asks Docker's config and its credential helpers, which cannot be interrupted.
func findLogin(ctx context.Context, repository name.Repository) (authn.Authenticator, error) {
	var login authn.Authenticator
	found := make(chan error, 1)
	go func() {
		var err error
		login, err = authn.DefaultKeychain.Resolve(repository)
		found <- err
	}()
	select {
	case err := <-found:
		return login, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(loginPatience):
		return nil, errors.New("the credential helper does not answer")
	}
}

var errPlainHTTP = errors.New("plain HTTP is used only on loopback")

// RoundTrip keeps logins and images off unencrypted networks, and manifests small.
func (r *registry) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	if address, _ := netip.ParseAddr(host); request.URL.Scheme != "https" && !address.IsLoopback() && host != "localhost" && !strings.HasSuffix(host, ".localhost") {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, errPlainHTTP
	}
	response, err := r.transport.RoundTrip(request)
	if parts := strings.Split(request.URL.Path, "/"); err == nil && len(parts) > 2 && parts[len(parts)-2] == "manifests" {
		response.Body = &smallBody{ReadCloser: response.Body}
	}
	return response, err
}

type smallBody struct {
	io.ReadCloser
	read int
}

func (b *smallBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > maxDocument {
		return 0, errTooLarge("the image's manifest is over %d MiB", maxDocument>>20)
	}
	return n, err
}

// impatient bounds each pause, and not the whole.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	return c.Conn.Write(p)
}
