package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

// unreadable stands for a setting that is no URL, and may hold a password.
const unreadable = "unreadable"

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// Proxy is the user's upstream proxy. Its JSON is part of the database's format.
type Proxy struct {
	HTTPS  string `json:"https,omitempty"`
	HTTP   string `json:"http,omitempty"`
	All    string `json:"all,omitempty"`
	Except string `json:"except,omitempty"`
}

// Logins keeps the names and passwords of proxies, which are never stored.
type Logins struct{ byProxy sync.Map }

// Read returns the proxy that an environment sets, and keeps its logins back.
func (l *Logins) Read(env []string) Proxy {
	get := func(name string) string {
		return strings.TrimSpace(cmp.Or(lookUp(env, name), lookUp(env, strings.ToUpper(name))))
	}
	p := Proxy{HTTPS: l.strip(get("https_proxy")), HTTP: l.strip(get("http_proxy")), All: l.strip(get("all_proxy"))}
	if p != (Proxy{}) {
		p.Except = get("no_proxy")
	}
	return p
}

func lookUp(env []string, name string) string {
	for _, entry := range env {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

func (l *Logins) strip(setting string) string {
	if setting == "" {
		return ""
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	u, err := url.Parse(setting)
	if err != nil || u.Hostname() == "" || proxyPorts[u.Scheme] == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return unreadable
	}
	bare := u.Scheme + "://" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), proxyPorts[u.Scheme]))
	if u.User != nil {
		l.byProxy.Store(bare, u.User.String())
	}
	return bare
}

// Fill returns p with the logins that are known.
func (l *Logins) Fill(p Proxy) Proxy {
	for _, setting := range []*string{&p.HTTPS, &p.HTTP, &p.All} {
		if login, ok := l.byProxy.Load(*setting); ok {
			*setting = strings.Replace(*setting, "://", "://"+login.(string)+"@", 1)
		}
	}
	return p
}

// choose returns the proxy for a connection, or nil.
func (p Proxy) choose(host string, target netip.AddrPort) (*url.URL, error) {
	setting := cmp.Or(p.All, p.HTTPS, p.HTTP)
	switch target.Port() {
	case 80:
		setting = cmp.Or(p.HTTP, p.All)
	case 443:
		setting = cmp.Or(p.HTTPS, p.All)
	}
	if setting == "" {
		return nil, nil
	}
	local := target.Addr().IsLoopback()
	if p.excepts(hostrule.Join(host, target.Port())) || !local && p.excepts(target.String()) {
		return nil, nil
	}
	via, err := url.Parse(setting)
	if err != nil || setting == unreadable {
		return nil, errors.New("the proxy that HTTPS_PROXY, HTTP_PROXY or ALL_PROXY named when the sandbox was made is not an http, https or socks5 URL")
	}
	// Another computer's loopback is not the one that was meant.
	if address, _ := netip.ParseAddr(via.Hostname()); local && !address.IsLoopback() && via.Hostname() != "localhost" {
		return nil, nil
	}
	return via, nil
}

func (p Proxy) excepts(hostPort string) bool {
	config := httpproxy.Config{HTTPSProxy: "http://proxy.invalid", NoProxy: p.Except}
	via, err := config.ProxyFunc()(&url.URL{Scheme: "https", Host: hostPort})
	return via == nil && err == nil
}

// dial gives a proxy the checked address and never the name, which it could resolve to another.
func (p Proxy) dial(ctx context.Context, d Dialer, host string, target netip.AddrPort) (net.Conn, error) {
	via, err := p.choose(host, target)
	if err != nil {
		return nil, err
	}
	if via == nil {
		return d.Dial(ctx, target.String())
	}
	conn, err := d.Dial(ctx, via.Host)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the proxy: %w", err)
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	tunnel, err := openTunnel(conn, via, target.String())
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", via.Host, err)
	}
	return tunnel, nil
}

// dialled is a connection that poses as the way to make it.
type dialled struct{ net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.Conn, nil }

func openTunnel(conn net.Conn, via *url.URL, target string) (net.Conn, error) {
	switch via.Scheme {
	case "socks5", "socks5h":
		socks, err := proxy.FromURL(via, dialled{conn})
		if err == nil {
			_, err = socks.Dial("tcp", target)
		}
		return conn, err
	case "https":
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reply, err := http.ReadResponse(bufio.NewReader(byteWise{io.LimitReader(conn, maxHead)}), request) //nolint:bodyclose // Its body is the tunnel.
	switch {
	case err != nil:
		return nil, err
	case reply.StatusCode == http.StatusProxyAuthRequired:
		return nil, errors.New("it wants a password; put that in the proxy's URL in your environment, and make any sandbox to hand it over")
	case reply.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered CONNECT %s with status %d", target, reply.StatusCode)
	}
	return conn, nil
}

// byteWise keeps a buffer from swallowing what a server says first.
type byteWise struct{ io.Reader }

func (b byteWise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }
