package signin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/draftbox-dev/draftbox/backend/guard/roots"
)

const (
	answerWithin = 30 * time.Second
	maxReply     = 256 << 10
	maxToken     = 16 << 10
)

// tokens is a token endpoint's reply.
type tokens struct {
	Access    string      `json:"access_token"`
	Refresh   string      `json:"refresh_token"`
	ID        string      `json:"id_token"`
	ExpiresIn json.Number `json:"expires_in"`
}

// refusal is a provider's considered no, which a repeat would not change.
type refusal string

func (r refusal) Error() string { return string(r) }

// ask posts to a token endpoint. x/oauth2 cannot, since it sends only forms and its errors quote the reply.
func ask(ctx context.Context, address, format string, fields map[string]string) (t tokens, _ error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	body, kind := encode(format, fields)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return t, err
	}
	request.Header = http.Header{"Content-Type": {kind}, "Accept": {"application/json"}, "User-Agent": {"draftbox"}}
	transport, err := newTransport()
	if err != nil {
		return t, err
	}
	// A bare transport follows no redirect.
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	}
	host := request.URL.Host
	switch {
	case err != nil:
		return t, fmt.Errorf("no answer from %s: %w", host, err)
	case len(body) > maxReply:
		return t, fmt.Errorf("the answer from %s is over %d KiB", host, maxReply>>10)
	case response.StatusCode != http.StatusOK:
		return t, failure(host, response.StatusCode, body)
	case json.Unmarshal(body, &t) != nil || t.Access == "" || !isToken(t.Access) || !isToken(t.Refresh):
		return tokens{}, fmt.Errorf("the answer from %s holds no usable token", host)
	}
	return t, nil
}

func isToken(text string) bool {
	return len(text) <= maxToken && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// errorName passes only the name of a provider's error, since its prose might quote a token.
func errorName(text string) string {
	if len(text) > 48 || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return ""
	}
	return text
}

func encode(format string, fields map[string]string) (body []byte, kind string) {
	if format == BodyJSON {
		body, _ = json.Marshal(fields)
		return body, "application/json"
	}
	form := url.Values{}
	for name, value := range fields {
		form.Set(name, value)
	}
	return []byte(form.Encode()), "application/x-www-form-urlencoded"
}

// failure takes only an OAuth error for a refusal, and not the page of a proxy or a firewall.
func failure(host string, status int, body []byte) error {
	var reply any
	_ = json.Unmarshal(body, &reply)
	name := ""
	for _, path := range [][]string{{"error"}, {"error", "code"}, {"error", "type"}} {
		text, _ := claimAt(reply, path).(string)
		name = cmp.Or(name, errorName(text))
	}
	switch {
	case name == "":
		return fmt.Errorf("%s answered with status %d", host, status)
	case (status == http.StatusBadRequest || status == http.StatusUnauthorized) && name != "temporarily_unavailable" && name != "server_error":
		return refusal(host + " answered " + name)
	}
	return fmt.Errorf("%s answered %s, with status %d", host, name, status)
}

func newTransport() (*http.Transport, error) {
	proxies := httpproxy.FromEnvironment()
	proxies.HTTPSProxy = cmp.Or(proxies.HTTPSProxy, os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
	transport := &http.Transport{
		Proxy:             func(r *http.Request) (*url.URL, error) { return proxies.ProxyFunc()(r.URL) },
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxReply,
	}
	if file := os.Getenv(roots.Var); file != "" {
		pool, err := roots.Read(file)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", roots.Var, err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: pool}
	}
	return transport, nil
}
