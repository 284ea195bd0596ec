package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const swapValue = "made-up-value-7f3a9c41d2e8"

// swapEcho is what a program sees of a request that arrived with the real value.
var swapEcho = "real Bearer " + strings.Repeat("*", len(swapValue)) + "\n"

func swapHandler(w http.ResponseWriter, r *http.Request) {
	login := r.Header.Get("Authorization")
	fmt.Fprintln(w, map[bool]string{true: "real", false: "other"}[login == "Bearer "+swapValue], login)
	if r.URL.Path == "/stream" {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

const swapCurl = `curl -sSN -H "Authorization: Bearer $KEY" `

func TestPlaceholdersAreSwapped(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		server := w.ServeTLS(http.HandlerFunc(swapHandler), "api.test", "other.test")
		forged := w.ServeUntrustedTLS(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a forged server was asked") }), "api.test")
		plain, url := egressHTTP(t, swapHandler), "https://"+server.Host("api.test")
		w.Write("server.pem", server.CA)
		secretsSet(w, swapValue, "KEY", "--host", "api.test")
		w.MustDraftbox(append([]string{"create", "--name", "work", "--secret", "KEY", "--net", "listed", "--allow", "other.test"}, server.AddHosts()...)...)
		placeholder := egressRun(w, "work", "echo $KEY").Stdout

		for _, c := range []struct{ script, stdout, stderr string }{
			{swapCurl + url, swapEcho, ""},
			{swapCurl + "--http1.1 " + url + " " + url, swapEcho + swapEcho, ""},
			{`env -i ` + swapCurl + url, swapEcho, ""},
			{swapCurl + "http://api.test:" + plain, swapEcho, ""},
			// Only the real server's CA is trusted here, so TLS was not ended.
			{swapCurl + "--cacert server.pem --capath /none https://" + server.Host("other.test"), "other Bearer " + placeholder, ""},
			{swapCurl + "-H 'Host: other.test' " + url, "not the host that was allowed", "other.test"},
			{swapCurl + "https://" + forged.Host("api.test"), "certificate is not trusted", "SSL_CERT_FILE"},
		} {
			if got := egressRun(w, "work", c.script); !strings.Contains(got.Stdout, c.stdout) || !strings.Contains(got.Stderr, c.stderr) || c.stderr == "" && got.Stderr != "" {
				t.Errorf("%s: want %q and %q, got %s", c.script, c.stdout, c.stderr, got)
			}
		}
		if c := egressAwait(w, "api.test", "closed"); c.SentBytes == 0 {
			t.Errorf("no bytes were counted: %+v", c)
		}
		if log := w.MustDraftbox("audit", "work"); !strings.Contains(log, "KEY for "+server.Host("api.test")) {
			t.Errorf("the audit log lacks the use:\n%s", log)
		}

		w.Kill(w.ManagerPID())
		stream := w.CLI("exec", "work", "--", "sh", "-c", swapCurl+url+"/stream").Start()
		stream.Expect(swapEcho)
		w.MustDraftbox("secret", "rm", "KEY")
		if got := stream.Wait(); got.Code == 0 || !strings.Contains(got.Stderr, "secret KEY") {
			t.Errorf("a stream outlived its secret: %s", got)
		}
		if files := w.Holding(swapValue); files != "" {
			t.Errorf("these hold the value:\n%s", files)
		}
	})
}

// swapGit serves an empty repository, /repo, to whoever has the value as a password.
func swapGit(t *testing.T) http.HandlerFunc {
	root := t.TempDir()
	env := []string{"PATH=" + harness.SystemPath, "GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}
	outputAtRoot(t, nil, "git", "init", "-q", "--bare", "-b", "main", filepath.Join(root, "repo"))
	backend := &cgi.Handler{Path: "/usr/bin/env", Args: []string{"git", "http-backend"}, Env: env}
	return func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != swapValue {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}
}

func TestProgramsAcceptTheCA(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	mux := http.NewServeMux()
	mux.HandleFunc("/", swapHandler)
	mux.HandleFunc("/repo/", swapGit(t))
	server := w.ServeTLS(mux, "api.test")
	url := "https://" + server.Host("api.test")
	outputAtRoot(t, []string{"CGO_ENABLED=0"}, "go", "build", "-ldflags=-s -w", "-o", w.Path("get"), "./e2e/testdata/swap")
	w.Write("Get.java", string(egressMust(os.ReadFile("testdata/swap/Get.java"))))
	secretsSet(w, swapValue, "KEY", "--host", server.Host("api.test"))
	create := func(name string, flags ...string) {
		w.MustDraftbox(slices.Concat([]string{"create", "--name", name, "--secret", "KEY", "--env", "URL=" + url}, server.AddHosts(), flags)...)
	}
	check := func(name, script, want string) {
		t.Helper()
		if got := egressRun(w, name, script); got.Code != 0 || got.Stdout != want || got.Stderr != "" {
			t.Errorf("%s: want %q, got %s", script, want, got)
		}
	}

	create("work")
	w.MustDraftbox("allow", "work", "cmd:git push")
	const python = `python3 -c 'import os, ssl, urllib.request as u; from pip._vendor import requests
url, headers = os.environ["URL"], {"Authorization": "Bearer " + os.environ["KEY"]}
strict = ssl.create_default_context(); strict.verify_flags |= ssl.VERIFY_X509_STRICT
assert len(strict.get_ca_certs()) > 50
print(u.urlopen(u.Request(url, headers=headers), context=strict).read().decode() + requests.get(url, headers=headers).text, end="")'`
	check("work", swapCurl+"$URL", swapEcho)
	check("work", "./get $URL", swapEcho)
	check("work", python, swapEcho+swapEcho)
	check("work", `node -e 'fetch(process.env.URL, {headers: {authorization: "Bearer " + process.env.KEY}}).then(r => r.text()).then(t => process.stdout.write(t))'`, swapEcho)
	check("work", "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC Get.java $URL", swapEcho)
	check("work", `cd /tmp; repo=https://me:$KEY@${URL#https://}/repo; git init -q -b main one; cd one; echo hello >f; git add f; git commit -qm Add
		git push -q $repo main; git clone -q $repo ../two; cat ../two/f`, "hello\n")

	// An image with no roots of its own.
	w.Shell("tar -cf ../bare.tar get").Must()
	w.MustDraftbox("image", "import", "../bare.tar", "bare")
	create("other", "--image", "bare", "--no-project")
	if got := w.MustDraftbox("exec", "other", "--", "/get", url); got != swapEcho {
		t.Errorf("on an image: got %q", got)
	}
	w.MustDraftbox("snap", "create", "work", "one")
	w.MustDraftbox("fork", "work@one", "copy")
	check("copy", swapCurl+"$URL", swapEcho)
	foreign := egressRun(w, "work", "cat $NODE_EXTRA_CA_CERTS").Stdout
	if got := w.CLI("exec", "copy", "--", "sh", "-c", "cat >/tmp/ca; curl -sS --cacert /tmp/ca --capath /none $URL").Stdin(foreign).Run(); got.Code != 60 {
		t.Errorf("a fork has its source's CA: %s", got)
	}
	var sandbox api.Sandbox
	w.CLI("inspect", "other", "--json").JSON(&sandbox)
	if files := w.Shell("find " + w.State + "/guest/sandboxes/" + sandbox.ID + "/ -path '*/run/*' -o -name '*.pem' -o -name 'cacerts*'").Run().Stdout; files != "" {
		t.Errorf("the CA is among the root's writes:\n%s", files)
	}
}
