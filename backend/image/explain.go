package image

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const networkHint = "Check the name and your network, and try again. Behind a proxy, set HTTPS_PROXY and run `draftbox shutdown`."

// proxyRefusal is the status with which the user's proxy answered CONNECT.
type proxyRefusal int

func (p proxyRefusal) Error() string { return statusOf(int(p)) }

func statusOf(code int) string {
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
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
	if refusal, answered := errors.AsType[*transport.Error](err); answered {
		return r.explainAnswer(refusal)
	}
	why, hint := unreachable(r.ref.Context().RegistryStr(), err)
	return r.fail(api.CodeRegistryUnreachable, "%s", why).Hintf("%s", hint)
}

func (r *registry) fail(code api.Code, format string, args ...any) *api.Error {
	return api.Errorf(code, "cannot %s %s: "+format, append([]any{r.action, r.name}, args...)...)
}

func (r *registry) explainAnswer(refusal *transport.Error) error {
	host := r.ref.Context().RegistryStr()
	login := "`docker login " + host + "`, or put a login or a credential helper for it in ~/.docker/config.json"
	switch status := refusal.StatusCode; {
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && r.loginErr != nil:
		return r.fail(api.CodeRegistryDenied, "%s wants a login, and yours cannot be read: %.300q", host, r.loginErr).
			Hintf("Mend ~/.docker/config.json, or put its credential helper on the PATH and run `draftbox shutdown`.")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return r.fail(api.CodeRegistryDenied, "%s denies access, or has no such image", host).
			Hintf("Check the name; `draftbox image ls` lists the images that you have. For a private one run %s.", login)
	case status == http.StatusNotFound:
		return r.fail(api.CodeNotFound, "%s has no such repository or tag", host).Hintf("Check the name and the tag. `draftbox image ls` lists the images that you have.")
	case status == http.StatusTooManyRequests:
		return r.fail(api.CodeRateLimited, "you have reached the rate limit of %s", host).Hintf("Try later. For a higher limit run %s.", login)
	}
	said := statusOf(refusal.StatusCode)
	if len(refusal.Errors) > 0 {
		said += fmt.Sprintf(": %.300q", refusal.Errors[0])
	}
	return r.fail(api.CodeRegistryUnreachable, "%s answered %s", host, said).Hintf("Check that it is a registry, and try again later.")
}

// unreachable words a failure that came with no answer from the registry.
func unreachable(host string, err error) (why, hint string) {
	const mendProxy = "Check HTTPS_PROXY and NO_PROXY, and run `draftbox shutdown` after a change."
	// A registry sends its clients on to other hosts, for tokens and for layers.
	if request, ok := errors.AsType[*url.Error](err); ok {
		if u, err := url.Parse(request.URL); err == nil && u.Host != "" && u.Host != host {
			host = fmt.Sprintf("%.100q, to which %s leads,", u.Host, host)
		}
	}
	op, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	refusal, _ := errors.AsType[proxyRefusal](err)
	failure, _ := errors.AsType[net.Error](err)
	switch {
	case refusal != 0:
		return fmt.Sprintf("your proxy refused the way to %s with %v", host, refusal), "Ask whoever runs it to allow that host. " + mendProxy
	case op != nil && op.Op == "proxyconnect":
		return fmt.Sprintf("your proxy cannot be reached (%s)", innermost(op)), mendProxy
	case certificate != nil:
		return fmt.Sprintf("the certificate of %s is not trusted: %.300q", host, strings.TrimPrefix(certificate.Err.Error(), "x509: ")),
			"Add its authority to the system's, or on Linux set SSL_CERT_FILE. Then run `draftbox shutdown`."
	case lookup != nil:
		return fmt.Sprintf("the name %s cannot be looked up (%s)", host, innermost(lookup)), networkHint
	case failure != nil && failure.Timeout():
		return host + " did not answer in time", networkHint
	case op != nil && op.Op == "dial":
		return fmt.Sprintf("%s cannot be reached (%s)", host, innermost(op)), networkHint
	case op != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return host + " broke off the connection", "Try again. If it stays so, check your network and any proxy."
	case errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errPlainHTTP):
		return host + " does not use HTTPS, and " + errPlainHTTP.Error(), "Give it a certificate, or reach it through a tunnel on localhost."
	}
	return fmt.Sprintf("the transfer with %s failed: %.400q", host, innermost(err)), networkHint
}

// innermost leaves out the calls, addresses and signed URLs that lead up to a cause.
func innermost(err error) string {
	for {
		if lookup, ok := errors.AsType[*net.DNSError](err); ok {
			return lookup.Err[strings.LastIndex(": "+lookup.Err, ": "):]
		}
		cause := errors.Unwrap(err)
		if cause == nil {
			return err.Error()
		}
		err = cause
	}
}
