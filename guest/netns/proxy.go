//go:build linux

package netns

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxHead    = 64 << 10
	headWithin = 30 * time.Second
)

// Env returns the variables that programs need to get out. With the redirect they need none.
func (n *Net) Env() (env []string) {
	if !n.proxied {
		return nil
	}
	address := fmt.Sprintf("http://%s:%d", loopback4, doorPort)
	for _, v := range [][2]string{{"HTTP_PROXY", address}, {"HTTPS_PROXY", address}, {"NO_PROXY", "localhost,.localhost,127.0.0.1,::1"}} {
		env = append(env, v[0]+"="+v[1], strings.ToLower(v[0])+"="+v[1])
	}
	return append(env, "NODE_USE_ENV_PROXY=1")
}

// proxyRequest is what a program asks of the proxy. It is read here because
// net/http would slow the start of every PID 1, which is this same program.
type proxyRequest struct {
	host string
	port uint16
	// head is for the server. It is empty for a tunnel.
	head string
}

func readProxyRequest(r *bufio.Reader) (request proxyRequest, ok bool) {
	line, _ := r.ReadString('\n')
	words := strings.Fields(line)
	if len(words) != 3 {
		return request, false
	}
	address, tunnel := words[1], words[0] == "CONNECT"
	if tunnel {
		address = "http://" + address
	}
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "http" || target.Hostname() == "" {
		return request, false
	}
	port, err := strconv.ParseUint(cmp.Or(target.Port(), "80"), 10, 16)
	if err != nil || port == 0 {
		return request, false
	}
	request.host, request.port = target.Hostname(), uint16(port)
	var head strings.Builder
	// The program's next request may be for another server, so this one must be the last.
	fmt.Fprintf(&head, "%s %s %s\r\nConnection: close\r\n", words[0], target.RequestURI(), words[2])
	for strings.TrimSpace(line) != "" {
		if line, err = r.ReadString('\n'); err != nil {
			return request, false
		}
		if name, _, _ := strings.Cut(strings.ToLower(line), ":"); name != "connection" && !strings.HasPrefix(name, "proxy-") {
			head.WriteString(line)
		}
	}
	if !tunnel {
		request.head = head.String()
	}
	return request, true
}

func (n *Net) serveProxy(conn *net.TCPConn) {
	refuse := func(status, why string) {
		fmt.Fprintf(conn, "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\ndraftbox: %s\n", status, why)
		_ = conn.Close()
	}
	_ = conn.SetReadDeadline(time.Now().Add(headWithin))
	reader := bufio.NewReader(io.LimitReader(conn, maxHead))
	request, ok := readProxyRequest(reader)
	if !ok {
		refuse("400 Bad Request", "this proxy takes CONNECT, and requests for http:// addresses")
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	far, err := n.handler.Connect(ctx, n.call(conn, localAddr(conn), request.host, request.port))
	if err != nil {
		refuse("403 Forbidden", err.Error())
		return
	}
	if request.head == "" {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	}
	// The relay meets any failure of these writes again.
	early, _ := reader.Peek(reader.Buffered())
	_, _ = far.Write(append([]byte(request.head), early...))
	_ = wire.Relay(ctx, conn, far, nil)
}
