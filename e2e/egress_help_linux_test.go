package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func egressMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func egressPort(l net.Listener) string { return strconv.Itoa(l.Addr().(*net.TCPAddr).Port) }

// egressTCP serves each connection on a port of the loopback, which it returns.
func egressTCP(t *testing.T, serve func(net.Conn)) string {
	l := egressMust(net.Listen("tcp4", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return egressPort(l)
}

func egressHTTP(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return egressPort(server.Listener)
}

// egressSSH answers every command with git's upload-pack for one repository.
func egressSSH(t *testing.T, repo string) string {
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(egressMust(ssh.NewSignerFromKey(egressMust(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))))
	return egressTCP(t, func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			channel, requests, err := offered.Accept()
			if err != nil {
				return
			}
			for request := range requests {
				if _ = request.Reply(request.Type == "exec", nil); request.Type == "exec" {
					cmd := exec.Command("git", "upload-pack", repo)
					cmd.Stdout, cmd.Env = channel, []string{"PATH=" + harness.SystemPath}
					input := egressMust(cmd.StdinPipe())
					go func() { _, _ = io.Copy(input, channel); _ = input.Close() }()
					_ = cmd.Run()
					_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(cmd.ProcessState.ExitCode())}))
					_ = channel.Close()
				}
			}
		}
	})
}

// egressRepo returns the .git folder of a repository with one file, hello.
func egressRepo(t *testing.T) string {
	cmd := exec.Command("sh", "-ec", "git init -q; echo hello >hello; git add hello; git -c user.name=T -c user.email=t@example.com commit -qm Add; git update-server-info")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + harness.SystemPath}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return cmd.Dir + "/.git"
}

// egressCreate makes a sandbox in which some names stand for the host's loopback.
func egressCreate(w *harness.World, name, flags string) {
	w.MustDraftbox(strings.Fields("create --name " + name + " --add-host api.test:127.0.0.1 --add-host files.test:127.0.0.1 " + flags)...)
}

func egressRun(w *harness.World, name, script string) harness.Result {
	return w.Draftbox("exec", name, "--", "sh", "-ec", script)
}

func egressNetwork(w *harness.World, name string) api.Network {
	return egressMust(w.Client().Network(w.Context(), name))
}

// egressAwait returns the newest connection of "work" to a host that is in some state.
func egressAwait(w *harness.World, host, state string) (found api.Connection) {
	w.Eventually("a connection to "+host+" that is "+state, func() bool {
		list := egressNetwork(w, "work").Connections
		i := slices.IndexFunc(list, func(c api.Connection) bool { return c.Host == host && c.State == state })
		if i >= 0 {
			found = list[i]
		}
		return i >= 0
	})
	return found
}
