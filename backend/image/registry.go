package image

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/draftbox-dev/draftbox/backend/api"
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

// explain names the cause and the fix of a failed transfer.
func (r *registry) explain(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
		return err
	}
	host := r.ref.Context().RegistryStr()
	fail := func(code api.Code, format string, args ...any) *api.Error {
		return api.Errorf(code, "cannot %s %s: "+format, append([]any{r.action, r.name}, args...)...)
	}
	login := "`docker login " + host + "`, or put a login or a credential helper for it in ~/.docker/config.json"
	refusal, answered := errors.AsType[*transport.Error](err)
	if !answered {
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fail(api.CodeRegistryUnreachable, "the certificate of %s is not trusted: %.300q", host, err).
				Hintf("Add its authority to the system's, or on Linux set SSL_CERT_FILE. Then run `draftbox shutdown`.")
		}
		return fail(api.CodeRegistryUnreachable, "the transfer with %s failed: %.400q", host, err).
			Hintf("Check the name and your network, and try again. Behind a proxy, set HTTPS_PROXY and run `draftbox shutdown`.")
	}
	switch status := refusal.StatusCode; {
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && r.loginErr != nil:
		return fail(api.CodeRegistryDenied, "%s wants a login, and yours cannot be read: %.300q", host, r.loginErr).
			Hintf("Mend ~/.docker/config.json, or put its credential helper on the PATH and run `draftbox shutdown`.")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fail(api.CodeRegistryDenied, "%s denies access, or has no such image", host).
			Hintf("Check the name; `draftbox image ls` lists the images that you have. For a private one run %s.", login)
	case status == http.StatusNotFound:
		return fail(api.CodeNotFound, "%s has no such repository or tag", host).Hintf("Check the name and the tag. `draftbox image ls` lists the images that you have.")
	case status == http.StatusTooManyRequests:
		return fail(api.CodeRateLimited, "you have reached the rate limit of %s", host).Hintf("Try later. For a higher limit run %s.", login)
	}
	return fail(api.CodeRegistryUnreachable, "%s answered %.400q", host, refusal).Hintf("Check that it is a registry, and try again later.")
}
