package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// devServer answers with its sandbox's name, and echoes one short WebSocket message.
const devServer = `
import base64, hashlib, http.server, os, socket, socketserver, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        key = self.headers["Sec-WebSocket-Key"]
        if not key:
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + os.environ["DRAFTBOX_SANDBOX"].encode())
        accept = base64.b64encode(hashlib.sha1(key.encode() + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
        self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n")
        size, mask = self.rfile.read(2)[1] & 127, self.rfile.read(4)
        self.wfile.write(bytes([0x81, size] + [b ^ mask[i % 4] for i, b in enumerate(self.rfile.read(size))]))
class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
Server((sys.argv[1], 3000), Handler).serve_forever()
`

func pageAt(address string) string {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(address)
	if err != nil {
		return "unreachable"
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

func portOfURL(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

func TestPortsAreForwarded(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		forward := func(args ...string) string {
			return strings.TrimSpace(w.MustDraftbox(append([]string{"port"}, args...)...))
		}
		serve := func(name, bound string) string {
			w.MustDraftbox("exec", name, "-d", "--", "python3", "-c", devServer, bound)
			address := forward(name, "3000")
			w.Eventually(name+" answers at "+address, func() bool { return pageAt(address) == name })
			return address
		}
		refused := func(why string, args ...string) {
			t.Helper()
			wantRefusal(t, w.Draftbox(args...), 1, why)
		}
		second := "127.0.1.1"
		if listener, err := net.Listen("tcp", "[::1]:0"); err == nil {
			second = "::1"
			_ = listener.Close()
		}
		// Idle for long enough that the guest stops looking at its ports.
		w.MustDraftbox("create", "--no-project", "--name", "late")
		w.MustDraftbox("exec", "late", "-d", "--", "python3", "-c", "import time; time.sleep(3)\n"+devServer, "127.0.0.1")
		addresses := map[string]string{}
		for name, bound := range map[string]string{"one": "127.0.0.1", "two": second, "three": "0.0.0.0"} {
			w.MustDraftbox("create", "--no-project", "--name", name, "--no-net="+strconv.FormatBool(name == "three"))
			addresses[name] = serve(name, bound)
		}
		one := addresses["one"]

		var ports []api.Port
		w.CLI("port", "one", "--json").JSON(&ports)
		if len(ports) != 1 || !ports[0].Listening || ports[0].URL != one || ports[0].PageURL != "http://one.localhost:"+portOfURL(one) {
			t.Fatalf("the ports are %+v", ports)
		}
		owner := w.HTTP(w.Token("owner"))
		w.Eventually("the server is noticed", func() bool {
			return strings.Contains(owner.Do("GET", "/v1/sandboxes/one/activity", nil).Body, api.EventPortOpened)
		})
		if got := pageAt(forward("one", "3001")); got != "unreachable" {
			t.Errorf("a port with no server gave %q", got)
		}

		socket, _, err := websocket.Dial(w.Context(), one, nil) //nolint:bodyclose // The library closes it.
		if err != nil {
			t.Fatal(err)
		}
		_ = socket.Write(w.Context(), websocket.MessageText, []byte("reload"))
		if _, echo, err := socket.Read(w.Context()); string(echo) != "reload" {
			t.Errorf("the WebSocket gave %q, %v", echo, err)
		}
		_ = socket.CloseNow()

		for _, origin := range []string{one, ports[0].PageURL, "http://localhost:" + portOfURL(one)} {
			if r := owner.Do("GET", "/v1/sandboxes", nil, "Origin: "+origin); r.Status != http.StatusForbidden {
				t.Errorf("a page of %s: %s", origin, r)
			}
		}
		agent := w.HTTP(w.Token("agent"))
		agent.Do("POST", "/v1/sandboxes", apiObject{"name": "agents"})
		if r := agent.Do("POST", "/v1/sandboxes/agents/ports", api.Forward{Port: 80, HostPort: 19999}); r.Status != http.StatusForbidden {
			t.Errorf("an agent named a port: %s", r)
		}
		refused("another forward", "port", "two", portOfURL(one)+":3000")
		refused("cannot use", "port", "two", portOfURL(w.Endpoint())+":3000")
		refused("1 to 65535", "port", "two", "70000")
		refused("not forwarded", "port", "two", "9", "--close")

		w.Eventually("a server that starts after a quiet spell is noticed", func() bool {
			return strings.Contains(owner.Do("GET", "/v1/sandboxes/late/activity", nil).Body, api.EventPortOpened)
		})

		// The address outlasts the manager, and then the sandbox's processes.
		w.Kill(w.ManagerPID())
		former := portOfURL(w.Endpoint())
		for name, address := range addresses {
			if got := pageAt(address); got != name {
				t.Errorf("after a restart %s gives %q, not %s", address, got, name)
			}
		}
		w.MustDraftbox("stop", "one")
		if got := pageAt(one); got != "unreachable" {
			t.Errorf("a stopped sandbox gave %q", got)
		}
		if again := serve("one", "127.0.0.1"); again != one {
			t.Errorf("the address went from %s to %s", one, again)
		}
		w.MustDraftbox("port", "one", "3000", "--close")
		w.MustDraftbox("rm", "-f", "two")
		if got := pageAt(one) + " " + pageAt(addresses["two"]); got != "unreachable unreachable" {
			t.Errorf("closed forwards gave %q", got)
		}
		if got := forward("three", portOfURL(one)+":3000"); got != one || pageAt(one) != "three" || pageAt(addresses["three"]) != "unreachable" {
			t.Errorf("a forward that was moved to %s is at %s", one, got)
		}

		// Neither side ever gets an origin that the other has had.
		w.EndManager()
		refused("kept for the pages of the sandbox", "serve", "--port", portOfURL(addresses["two"]))
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_ = free.Close()
		w.CLI("serve", "--port", portOfURL(free.Addr().String())).Start().Expect("http://")
		refused("cannot use the host's port "+former, "port", "three", former+":3000")
	})
}

// fetchAround looks a name up over TCP, and tries every way out but TCP over IPv4.
const fetchAround = `
import socket
dns = socket.create_connection(("127.0.0.1", 53))
dns.sendall(b"\0\x18\0\7\1\0\0\1\0\0\0\0\0\0\1a\4test\0\0\1\0\1")
print(socket.inet_ntoa(dns.recv(512)[-4:]) == socket.getaddrinfo("a.test", 80, flags=socket.AI_ADDRCONFIG)[0][4][0])
for family, kind, to in (socket.AF_INET, socket.SOCK_DGRAM, "192.0.2.1"), (socket.AF_INET6, socket.SOCK_STREAM, "2001:db8::1"):
    try:
        s = socket.socket(family, kind); s.settimeout(10); s.connect((to, 53)); s.send(b"x"); s.recv(1)
    except OSError as e:
        print("refused" if e.errno else "hung")
`

func TestTheGuestCarriesConnections(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		port := egressHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served ") })
		address := "http://site.test:" + port
		create := func(name string) harness.Result {
			return w.Draftbox("create", "--no-project", "--name", name, "--net", "listed", "--allow", "site.test:"+port, "--add-host", "site.test:127.0.0.1")
		}
		inside := func(name, want string, command ...string) {
			t.Helper()
			if r := w.Draftbox(append([]string{"exec", name, "--"}, command...)...); r.Stdout != want {
				t.Errorf("%s in %s: %s", command[0], name, r)
			}
		}
		create("plain")
		inside("plain", "served ", "curl", "-sS", address)
		inside("plain", "True\nrefused\nrefused\n", "python3", "-c", fetchAround)
		w.MustDraftbox("allow", "plain", "net:host:"+port)
		w.Eventually("the host's port answers inside", func() bool {
			return w.Draftbox("exec", "plain", "--", "curl", "-sS", "http://localhost:"+port).Stdout == "served "
		})

		w.FillAt(harness.Step{InGuest: true, Label: "net.redirect"}, func() {
			if r := create("proxied"); !strings.Contains(r.Stderr, "HTTPS_PROXY") {
				t.Errorf("no warning: %s", r)
			}
		})
		inside("proxied", "served served ", "sh", "-c", "curl -sS "+address+" && curl -sSp "+address)
		inside("proxied", "403", "curl", "-so", "/dev/null", "-w", "%{http_code}", "http://other.test:"+port)

		w.MustDraftbox("stop", "plain")
		w.MustDraftbox("stop", "proxied")
		w.Eventually("the guest holds no network namespace", func() bool {
			return w.Shell(fmt.Sprintf("ls -l /proc/%d/fd | grep -c ' net:'", w.GuestPID())).Run().Stdout == "0\n"
		})
	}, harness.WithFaults())
}
