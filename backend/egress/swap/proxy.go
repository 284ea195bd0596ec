package swap

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

// proxy answers the requests of one connection.
type proxy struct {
	upstream
	transport func() (*http.Transport, error)
	// serving is shared by the requests under way.
	serving sync.RWMutex
}

func newProxy(ctx context.Context, site *Site, first egress.Link, stale <-chan struct{}, secure bool) *proxy {
	p := &proxy{upstream: upstream{Site: site, ctx: ctx, secure: secure, local: staysLocal(first), first: first, stale: stale}}
	p.transport = sync.OnceValues(p.newTransport)
	return p
}

// wait returns once no request is under way. None starts after ctx has ended.
func (p *proxy) wait() {
	p.serving.Lock()
	defer p.serving.Unlock()
}

// exchange is one request with its reply.
type exchange struct {
	*proxy
	in *http.Request
	w  http.ResponseWriter
	// values holds, by name, those that were swapped in.
	values map[string]string
	swaps  int
	// logins are the Basic ones that hold a value.
	logins forms
	// bodyRead is set once the request's body has ended.
	bodyRead atomic.Bool
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	if p.ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	x := &exchange{proxy: p, in: r, w: w, values: map[string]string{}}
	x.bodyRead.Store(r.ContentLength == 0)
	// HTTP/2 always is, and says so with an error.
	_ = http.NewResponseController(w).EnableFullDuplex()
	host, err := p.checkHost(r)
	if err != nil {
		x.refuse(http.StatusMisdirectedRequest, err)
		return
	}
	out := r.Clone(r.Context())
	out.Host, out.Body = host, endingBody{r.Body, &x.bodyRead}
	if err := x.swapHeaders(out.Header); err != nil {
		x.refuse(http.StatusForbidden, err)
		return
	}
	keepReadable(out.Header)
	reverse := httputil.ReverseProxy{
		Rewrite: x.rewrite, Transport: x, ModifyResponse: x.maskReply, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { x.refuse(http.StatusBadGateway, err) },
	}
	reverse.ServeHTTP(w, out)
}

// known returns what is to be masked now. A reply may show a value that was sent after its own request.
func (x *exchange) known() forms { return slices.Concat(x.logins, x.Sent.forms()) }

// checkHost returns the Host to send. Servers share addresses, and choose a site by it.
func (p *proxy) checkHost(r *http.Request) (string, error) {
	whole := hostrule.Join(p.Host, p.Port)
	ownPort := strconv.Itoa(int(p.Port))
	name, port, err := net.SplitHostPort(r.Host)
	if err != nil {
		name, port, whole = r.Host, ownPort, strings.TrimSuffix(whole, ":"+ownPort)
	}
	if name, _ = hostrule.Normalise(name); r.Host != "" && (name != p.Host || port != ownPort) {
		return "", errOtherHost("request", r.Host)
	}
	// It would be sent as it is, and a server prefers a whole address there to the Host.
	if r.URL.Opaque != "" {
		return "", errOtherHost("request", r.RequestURI)
	}
	if r.Method == http.MethodConnect {
		return "", api.Errorf(api.CodeForbidden, "it asked a secret's host for a tunnel").Hintf("Connect to each host by its own name.")
	}
	return whole, nil
}

func (x *exchange) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.User = "http", hostrule.Join(x.Host, x.Port), nil
	if x.secure {
		r.Out.URL.Scheme = "https"
	}
	// A reverse proxy drops these, and this one is to change nothing else.
	r.Out.URL.RawQuery, r.Out.Trailer = x.in.URL.RawQuery, x.in.Trailer
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// RoundTrip follows no redirect.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	transport, err := x.transport()
	if err != nil {
		return nil, err
	}
	// This runs before the hook that passes such a reply on.
	early := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		x.known().maskHeader(http.Header(header))
		return nil
	}}
	return transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), early)))
}

// closeIfEarly ends an HTTP/1 connection after a reply that overtakes its
// request, since the rest of that body would be taken for the next.
func (x *exchange) closeIfEarly() {
	if x.in.ProtoMajor == 1 && !x.bodyRead.Load() {
		x.w.Header().Set("Connection", "close")
	}
}

// refuse tells the program and the user why there is no reply from the server.
func (x *exchange) refuse(status int, err error) {
	if x.in.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	why, hint := "it is allowed, but failed: "+err.Error(), ""
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		why, hint = refusal.Detail, refusal.Hint
	} else if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		why = "the server's certificate is not trusted, so nothing was sent: " + unverified.Err.Error()
		hint = "If it is genuine, name its CA's file in " + RootsVar + " on the host, and make the sandbox again."
	}
	// An error may quote what the server sent.
	why = x.known().maskText(why)
	x.Failed(why, hint)
	x.closeIfEarly()
	http.Error(x.w, strings.TrimSpace("draftbox: "+hostrule.Join(x.Host, x.Port)+": "+why+"\n"+hint), status)
}

type endingBody struct {
	io.ReadCloser
	ended *atomic.Bool
}

func (b endingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.ended.Store(true)
	}
	return n, err
}
