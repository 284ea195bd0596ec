package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const egressJava = `public class Get { public static void main(String[] args) throws Exception {
	var store = java.security.KeyStore.getInstance("PKCS12");
	store.load(null, null);
	store.setCertificateEntry("ca", java.security.cert.CertificateFactory.getInstance("X.509").generateCertificate(new java.io.FileInputStream("ca.pem")));
	var trust = javax.net.ssl.TrustManagerFactory.getInstance("PKIX");
	trust.init(store);
	javax.net.ssl.SSLContext tls = javax.net.ssl.SSLContext.getInstance("TLS");
	tls.init(null, trust.getTrustManagers(), null);
	javax.net.ssl.SSLContext.setDefault(tls);
	java.net.URI.create(args[0]).toURL().openStream().transferTo(System.out);
} }`

func TestEgressServesEveryToolchain(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		repo, mux := egressRepo(t), http.NewServeMux()
		server := w.ServeUntrustedTLS(mux, "api.test", "files.test")
		port, ca := server.Port, server.CA
		for path, body := range map[string]string{
			"/hello": "hello\n", "/example.test/hello/@v/list": "v1.0.0\n", "/example.test/hello/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
			"/example.test/hello/@v/v1.0.0.mod": "module example.test/hello\n",
			"/greeting": `{"name":"greeting","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"greeting","version":"1.0.0","description":"hello",` +
				`"dist":{"tarball":"https://files.test:` + port + `/greeting.tgz"}}}}`,
		} {
			mux.HandleFunc(path, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, body) })
		}
		mux.Handle("/repo/", http.StripPrefix("/repo", http.FileServer(http.Dir(repo))))
		sshPort, base := egressSSH(t, repo), "https://api.test:"+port
		w.WriteAll(map[string]string{"ca.pem": ca, "Get.java": egressJava})
		w.Write(filepath.Join(w.Home, ".npmrc"), "registry="+base+"/\n")
		egressCreate(w, "work", "--net listed --allow packages:node --allow api.test:"+sshPort+" --env URL="+base)
		if allow := egressNetwork(w, "work").Allow; !slices.Equal(allow, []string{"api.test:" + sshPort, "api.test:" + port}) {
			t.Errorf("the rules are %q", allow)
		}

		const trust = `export SSL_CERT_FILE=$PWD/ca.pem NODE_EXTRA_CA_CERTS=$PWD/ca.pem GIT_SSL_CAINFO=$PWD/ca.pem; `
		for _, script := range []string{
			`test -z "$(env | grep -i '^\(http\|https\|all\)_proxy=')"; curl -fsS --cacert ca.pem $URL/hello`,
			`node -e 'fetch(process.env.URL + "/hello").then(r => r.text()).then(console.log)'`,
			`python3 -c 'import os, urllib.request as r; print(r.urlopen(os.environ["URL"] + "/hello").read())'`,
			`GOPROXY=$URL GOSUMDB=off go list -m -versions example.test/hello | grep v1.0.0`,
			`java -XX:TieredStopAtLevel=1 Get.java $URL/hello`,
			`npm view greeting description`,
			`git clone -q $URL/repo /tmp/https; cat /tmp/https/hello`,
			`git -c core.sshCommand='ssh -o StrictHostKeyChecking=accept-new' clone -q ssh://git@api.test:` + sshPort + `/repo /tmp/ssh; cat /tmp/ssh/hello`,
		} {
			approvalResult(t, egressRun(w, "work", trust+script), 0, "hello")
		}
		approvalResult(t, egressRun(w, "work", trust+"cd /tmp; npm pack --fetch-retries=0 greeting"), -1, "draftbox allow work net:egress:files.test:"+port)
		approvalResult(t, egressRun(w, "work", `curl -ksS --connect-to files.test:443:api.test:`+port+` https://files.test/hello`), -1, `TLS hello names "files.test"`)
		if c := egressAwait(w, "api.test", "closed"); c.SentBytes == 0 || c.ReceivedBytes == 0 || !strings.HasPrefix(c.Address, "127.0.0.1:") || c.EndedAt == nil {
			t.Errorf("the connection is listed as %+v", c)
		}
		w.Eventually("a connection in the audit log", func() bool {
			return strings.Contains(w.MustDraftbox("audit", "work", "--json"), "api.test:"+sshPort+" closed: address 127.0.0.1:"+sshPort)
		})
	}, harness.WithToolchains())
}

func TestEgressEndsAnUploadThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	stalled := make(chan struct{})
	port := egressTCP(t, func(conn net.Conn) {
		<-stalled
		fmt.Fprint(conn, "too large")
		_ = conn.(*net.TCPConn).CloseWrite()
		<-stalled
	})
	egressCreate(w, "work", "--net listed --allow api.test:"+port)
	run := w.CLI("exec", "work", "--", "python3", "-uc", `
import socket, sys
s = socket.create_connection(("api.test", int(sys.argv[1])))
s.settimeout(0.5)
try:
    while True: s.send(bytes(1 << 20))
except TimeoutError: print("stalled")
s.settimeout(None)
print(s.recv(100), s.recv(100))
try:
    while True: s.send(bytes(1 << 20))
except OSError: print("ended")`, port).Start()
	for _, word := range []string{"stalled", "b'too large' b''"} {
		run.Expect(word)
		stalled <- struct{}{}
	}
	approvalResult(t, run.Wait(), 0, "ended")
}

func TestEgressKnowsWhichRunLeftAProcess(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	egressCreate(w, "work", "--net listed")
	egressRun(w, "work", "mkfifo /tmp/go /tmp/done; (cat /tmp/go; curl -s http://api.test:81 || true; echo >/tmp/done) >/dev/null 2>&1 &")
	egressRun(w, "work", "echo >/tmp/go; cat /tmp/done; curl -s http://files.test:81")
	if left, own := egressAwait(w, "api.test", "refused"), egressAwait(w, "files.test", "refused"); left.Run != "" || own.Run == "" {
		t.Errorf("got %+v from the process that was left, and %+v from the live run", left, own)
	}
}

// egressProbe tries each way to a port. Its addresses are all the sandbox's own.
const egressProbe = `
import socket, sys
port, name = int(sys.argv[1]), socket.gethostbyname("files.test")
assert name.startswith("198.18."), name
question = b"\0\1\1\0\0\1\0\0\0\0\0\0\5files\4test\0\0\1\0\1"
for host in "files.test", name, "127.0.0.1", "0x7f.1", "::1", "::ffff:127.0.0.1", "::ffff:" + name:
    for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
        try:
            s = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
            s.settimeout(20)
            s.connect((host, port))
            s.send(question)
            assert kind == socket.SOCK_DGRAM or not s.recv(1), host
        except OSError:
            pass
`

func TestEgressRefusesWhatIsNotAllowed(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		var reached, foreign atomic.Int64
		closed := egressTCP(t, func(conn net.Conn) { reached.Add(1); fmt.Fprint(conn, "open") })
		udp := egressMust(net.ListenPacket("udp4", "127.0.0.1:"+closed))
		defer udp.Close()
		open := egressHTTP(t, func(rw http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.Host, "files.test") {
				foreign.Add(1)
			}
			fmt.Fprint(rw, "hello")
		})
		w.Write("probe.py", egressProbe)
		egressCreate(w, "work", "--net listed --allow API.Test.:"+open)
		egressCreate(w, "empty", "--net listed")
		egressCreate(w, "none", "--no-net")

		approvalResult(t, egressRun(w, "work", "python3 probe.py "+closed), 0, "draftbox allow work net:egress:files.test:"+closed)
		approvalResult(t, egressRun(w, "work", "curl -sS api.test:"+closed), -1, "net:egress:api.test:"+closed)
		approvalResult(t, egressRun(w, "empty", "curl -sS api.test:"+open), -1, "draftbox allow empty net:egress:api.test:"+open)
		approvalResult(t, egressRun(w, "work", "curl -sS API.TEST.:"+open), 0, "hello")
		approvalResult(t, egressRun(w, "work", "curl -sS api.test:"+open+" --next -H 'Host: files.test' api.test:"+open), -1, "hello", `Host header names "files.test"`)
		approvalResult(t, egressRun(w, "work", "curl -sS -x api.test:"+open+" files.test"), -1, `names "files.test"`)
		if missed := approvalList(w, "--all"); !slices.ContainsFunc(missed, func(a api.Approval) bool { return a.Sandbox == "empty" && a.State == api.ApprovalMissed }) {
			t.Errorf("the inbox lacks what was refused: %+v", missed)
		}
		w.MustDraftbox("allow", "net:egress:api.test:"+closed)
		approvalResult(t, egressRun(w, "none", "curl -sS api.test:"+closed), -1)
		// Datagrams keep their order, so this one must be the first.
		_, _ = udp.WriteTo([]byte("last"), udp.LocalAddr())
		first := make([]byte, 64)
		if n, _, _ := udp.ReadFrom(first); string(first[:n]) != "last" || reached.Load()+foreign.Load() > 0 {
			t.Errorf("a server got the datagram %q, %d connections and %d requests for another host", first[:n], reached.Load(), foreign.Load())
		}
		egressCreate(w, "public", "--net public")
		approvalResult(t, egressRun(w, "public", "curl -sS api.test:"+open), 0, "hello")

		signals := w.Mkdir(filepath.Join(w.Dir, "signals"))
		egressCreate(w, "orphan", "--allow api.test --mount "+signals+":/mnt/s:rw")
		w.MustDraftbox("exec", "orphan", "-d", "--", "sh", "-c", "until [ -e /mnt/s/go ]; do sleep 0.02; done; curl -s api.test:"+closed+"; echo $? >/mnt/s/t; mv /mnt/s/t /mnt/s/code")
		manager := w.ManagerPID()
		_ = syscall.Kill(manager, syscall.SIGKILL)
		w.Eventually("the manager's end", func() bool {
			cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", manager))
			return len(cmdline) == 0
		})
		w.Write(signals+"/go", "")
		w.Eventually("curl's end", func() bool { return w.Exists(signals + "/code") })
		if code := w.Read(signals + "/code"); code == "0\n" || reached.Load() > 0 {
			t.Errorf("with no manager, curl ended with %s after %d connections", code, reached.Load())
		}
		approvalResult(t, egressRun(w, "orphan", "curl -sS api.test:"+open), 0, "hello")
	})
}

func TestEgressFollowsGrants(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		greeter := egressTCP(t, func(conn net.Conn) { fmt.Fprintln(conn, "220 ready"); _, _ = io.Copy(io.Discard, conn) })
		other := egressHTTP(t, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "hello") })
		w.WriteAll(map[string]string{
			"compose.yaml": "services:\n  db:\n    ports: ['" + greeter + ":5432']\n",
			"listen.py":    "import socket, sys\ns = socket.create_connection((sys.argv[1], int(sys.argv[2])))\nprint(s.recv(99), file=sys.stderr, flush=True)\ns.recv(1)",
		})
		approvalResult(t, w.Draftbox("create", "--name", "work", "--add-host", "api.test:127.0.0.1"), 0, "Docker does not run inside", "draftbox allow net:host:"+greeter)
		approvalResult(t, w.Draftbox("inspect", "work"), 0, "api.test:127.0.0.1")
		if offers := egressNetwork(w, "work").Offers; len(offers) != 1 || offers[0].Grant != "net:host:"+greeter {
			t.Errorf("the offers are %+v", offers)
		}
		for host, grant := range map[string]string{"api.test": "net:egress:*.TEST.", "localhost": "net:host:" + greeter} {
			approvalResult(t, w.Draftbox("exec", "work", "--", "python3", "listen.py", host, greeter), -1)
			w.MustDraftbox("allow", "work", grant)
			listening := w.CLI("exec", "work", "--", "python3", "listen.py", host, greeter).Start()
			listening.ExpectStderr("220 ready")
			if c := egressAwait(w, host, "open"); c.ReceivedBytes != 10 || c.Run == "" {
				t.Errorf("the connection is listed as %+v", c)
			}
			approvalResult(t, egressRun(w, "work", "curl -sS localhost:"+other), 7)
			w.MustDraftbox("revoke", "work", grant)
			approvalResult(t, listening.Wait(), -1, "revoked")
		}

		agent := w.HTTP(w.Token("agent"))
		for status, extra := range map[int][]apiObject{
			http.StatusForbidden: {{"net": "public"}, {"allow": []string{"api.test"}}, {"add_hosts": []string{"api.test:127.0.0.1"}}},
			http.StatusCreated:   {{"profile": "rust-dev"}, {"net": "listed"}},
		} {
			for _, request := range extra {
				request["project"] = w.Project
				if response := agent.Do("POST", "/v1/sandboxes", request); response.Status != status {
					t.Errorf("%v: want %d, got %s", request, status, response)
				}
			}
		}
		for flags, want := range map[string]string{"--allow https://a.test/x": "URL", "--allow packages:nod": `"node"`, "--add-host a.test": "HOST:ADDRESS"} {
			approvalResult(t, w.Draftbox(strings.Fields("run "+flags+" -- true")...), 125, want)
		}
	})
}

func TestEgressUsesTheUsersProxy(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	direct := egressHTTP(t, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "direct") })
	proxy := egressTCP(t, func(conn net.Conn) {
		in := bufio.NewReader(conn)
		if connect, err := http.ReadRequest(in); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = http.ReadRequest(in)
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n", connect.Method, " ", connect.Host, " ", connect.Header.Get("Proxy-Authorization"))
		}
	})
	w.Endpoint()
	w.Setenv("HTTPS_PROXY", "http://me:madeup@127.0.0.1:"+proxy)
	w.Setenv("no_proxy", "files.test")
	egressCreate(w, "work", "--allow *.test")
	approvalResult(t, egressRun(w, "work", "curl -sS api.test:"+direct), 0, "CONNECT 127.0.0.1:"+direct+" Basic bWU6bWFkZXVw")
	approvalResult(t, egressRun(w, "work", "curl -sS files.test:"+direct), 0, "direct")
	w.MustDraftbox("shutdown")
	approvalResult(t, w.Host("grep", "-l", "madeup", w.Paths().Database()).Run(), 1)
	approvalResult(t, egressRun(w, "work", "curl -sS api.test:"+direct), 0, "Basic bWU6bWFkZXVw")
}
