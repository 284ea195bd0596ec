package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// subscriptionMark is in every token.
const subscriptionMark = "mock-6f1c9a"

// subscriptionMock is a provider whose codes and refresh tokens work once, and whose API takes only the current token.
type subscriptionMock struct {
	mu    sync.Mutex
	asked url.Values
	// life is that of the next token.
	life                      time.Duration
	expires                   time.Time
	serial, refreshes, misses int
	revoked                   bool
}

func (m *subscriptionMock) with(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *subscriptionMock) token(kind string) string {
	return fmt.Sprintf("%s-%s-%d", kind, subscriptionMark, m.serial)
}

func (m *subscriptionMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch r.URL.Path {
	case "/authorize":
		m.asked = r.URL.Query()
		http.Redirect(w, r, m.asked.Get("redirect_uri")+"?code=the-code&state="+m.asked.Get("state"), http.StatusFound)
	case "/token":
		proof := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
		valid := r.PostFormValue("code") == "the-code" && base64.RawURLEncoding.EncodeToString(proof[:]) == m.asked.Get("code_challenge")
		if r.PostFormValue("grant_type") == "refresh_token" {
			m.refreshes++
			valid = r.PostFormValue("refresh_token") == m.token("refresh") && !m.revoked
		}
		if !valid {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		m.serial, m.asked, m.revoked, m.expires = m.serial+1, nil, false, time.Now().Add(m.life)
		claims := `{"sid": "` + subscriptionMark + `", "org": {"id": "org-7"}}`
		_ = json.NewEncoder(w).Encode(map[string]any{
			"access_token": m.token("access"), "refresh_token": m.token("refresh"), "expires_in": m.life.Seconds(),
			"id_token": "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + subscriptionMark,
		})
	default:
		if r.Header.Get("Authorization") != "Bearer "+m.token("access") || time.Now().After(m.expires) {
			m.misses++
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

// subscriptionPreset starts a mock, and makes it the provider of the preset "mock".
func subscriptionPreset(w *harness.World) (*subscriptionMock, *harness.TLSServer) {
	mock := &subscriptionMock{life: time.Hour}
	server := w.ServeTLS(mock, "api.test")
	w.Write(filepath.Join(w.Paths().Presets(), "mock.yaml"), fmt.Sprintf(`version: 1
title: Mock
program: {name: sh}
keys: [{secret: MOCK_KEY, hosts: ["%[2]s"]}]
sign_in:
  secret: MOCK_TOKEN
  hosts: ["%[2]s"]
  authorize_url: %[1]s/authorize
  token_url: %[1]s/token
  client_id: mock
  redirect: http://127.0.0.1:0/callback
  claims: [[org, id]]
files:
  - {path: auth.json, with: MOCK_TOKEN, set: {id: "${id_token}", org: "${claim.id}", token: "${key}"}}
`, server.URL, server.Host("api.test")))
	return mock, server
}

// subscriptionBrowse opens a sign-in page, and returns the address to which that sends the browser.
func subscriptionBrowse(server *harness.TLSServer, link string) string {
	response, err := server.Client().Transport.RoundTrip(egressMust(http.NewRequest(http.MethodGet, link, nil)))
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

// subscriptionReturn is the browser's return to the manager. It gives "" if nothing listens.
func subscriptionReturn(address string) string {
	response, err := http.Get(address)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return string(egressMust(io.ReadAll(response.Body)))
}

// subscriptionAsk runs the CLI up to its wait, and returns where the browser is sent.
func subscriptionAsk(w *harness.World, server *harness.TLSServer, args ...string) (*harness.Process, string) {
	cli := w.CLI(args...).StartPTY()
	cli.Expect("Choose 1 to 2")
	cli.Send("\n")
	link := cli.ExpectMatch(`(https://\S+)\s`)[1]
	cli.Expect("Waiting for the browser")
	return cli, subscriptionBrowse(server, link)
}

func TestSubscriptionAcrossExpiry(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n"})
	mock, server := subscriptionPreset(w)
	call := `curl -s -o /dev/null -w '%{http_code} ' -H "Authorization: Bearer $MOCK_TOKEN" https://` + server.Host("api.test") + "/v1"

	if r := w.Draftbox("agent", "mock"); r.Code == 0 || !strings.Contains(r.Stderr, "agent mock --sign-in") || !strings.Contains(r.Stderr, "secret set MOCK_KEY --host api.test:") {
		t.Fatalf("with no terminal: %s", r)
	}

	// The first start leads through the sign-in to the agent.
	first := slices.Concat([]string{"agent", "mock", "--name", "one"}, server.AddHosts(), []string{"--", "-c", `cat ~/auth.json; echo ready; read line; echo "got $line"; ` + call + "; echo x >b.txt; exec sleep 1000"})
	cli, address := subscriptionAsk(w, server, first...)
	if page := subscriptionReturn(address); !strings.Contains(page, "is signed in") {
		t.Fatalf("the browser got %q", page)
	}
	cli.Expect("Press Enter")
	cli.Send("\n")
	cli.Expect(`"org": "org-7"`)
	cli.Expect("ready")
	cli.Send("hello\n")
	cli.Expect("got hello")
	cli.Expect("200")
	if page := subscriptionReturn(address); page != "" {
		t.Errorf("the callback is still open: %s", page)
	}
	names := []string{"one", "two", "three"}
	for _, name := range names[1:] {
		w.MustDraftbox(append([]string{"create", "--name", name, "--secret", "MOCK_TOKEN"}, server.AddHosts()...)...)
	}

	check := func(when string, refreshes, misses int) {
		t.Helper()
		mock.with(func() {
			if mock.refreshes != refreshes || mock.misses != misses {
				t.Fatalf("%s: %d refreshes and %d 401s, want %d and %d", when, mock.refreshes, mock.misses, refreshes, misses)
			}
		})
	}
	allWork := func(when string) {
		t.Helper()
		var calls []*harness.Process
		for _, name := range names {
			calls = append(calls, w.CLI("exec", name, "--", "sh", "-c", call+" & "+call+"; wait").Start())
		}
		for _, p := range calls {
			if r := p.Wait(); r.Stdout != "200 200 " {
				t.Fatalf("%s: %s", when, r)
			}
		}
	}
	// signInBriefly pastes the address, as over SSH, and waits until the token that it gave has expired.
	signInBriefly := func() {
		mock.with(func() { mock.life = 200 * time.Millisecond })
		cli, address := subscriptionAsk(w, server, "agent", "mock", "--sign-in")
		cli.Send("wrong\n")
		cli.Expect("the code was not accepted")
		cli.Send(address + "\n")
		if r := cli.Wait(); r.Code != 0 || !strings.Contains(r.Stdout, "secret rm MOCK_TOKEN") {
			t.Fatalf("a pasted address: %s", r)
		}
		w.Eventually("the token's expiry", func() (over bool) {
			mock.with(func() { mock.life, over = time.Hour, time.Now().After(mock.expires) })
			return over
		})
	}
	allWork("at first")
	check("at first", 0, 0)
	signInBriefly()
	allWork("after the expiry")
	check("after the expiry", 1, 0)

	// The refreshed token is found again, and so is the refresh token that came with it.
	restart := func() {
		w.Kill(w.ManagerPID())
		w.MustDraftbox("ls")
	}
	restart()
	allWork("after a restart")
	check("after a restart", 1, 0)
	mock.with(func() { mock.expires = time.Time{} })
	if r := egressRun(w, "two", call+"; "+call); r.Stdout != "401 200 " {
		t.Fatalf("a token that ended early: %s", r)
	}
	check("after a 401", 2, 1)
	signInBriefly()
	restart()
	allWork("after an expiry with no manager")
	check("after an expiry with no manager", 3, 1)

	search := `env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~/auth.json 2>/dev/null; grep -o '\.[^.]*\.' ~/auth.json | tr -d . | base64 -d 2>/dev/null; true`
	if seen := w.MustDraftbox("exec", "one", "--", "sh", "-c", search); strings.Contains(seen, subscriptionMark) || !strings.Contains(seen, `"org":{"id":"org-7"}`) {
		t.Errorf("the sandbox sees a token, or no claims: %q", seen)
	}
	files := 0
	_ = filepath.WalkDir(w.Paths().State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			if files++; bytes.Contains(content, []byte(subscriptionMark)) {
				t.Errorf("%s holds a token", path)
			}
		}
		return nil
	})
	if files == 0 {
		t.Error("no file was searched")
	}

	signInBriefly()
	mock.with(func() { mock.revoked = true })
	if r := egressRun(w, "two", call+"; "+call); strings.Contains(r.Stdout, "200") {
		t.Errorf("a revoked sign-in: %s", r)
	}
	check("after a refusal", 4, 1)
	if log := w.MustDraftbox("audit", "export"); strings.Count(log, "secret.refreshed") != 3 || strings.Count(log, "secret.signed_out") != 1 {
		t.Errorf("the audit log lacks a refresh or the refusal: %s", log)
	}
	restart()
	var secrets []api.Secret
	if w.CLI("secret", "ls", "--json").JSON(&secrets); len(secrets) != 1 || secrets[0].Problem == nil || !strings.Contains(secrets[0].Problem.Hint, "agent mock --sign-in") {
		t.Errorf("a refused sign-in is listed as %+v", secrets)
	}
	w.CLI("secret", "set", "MOCK_KEY", "--host", "api.test").Stdin("billed").Must()
	if r := w.Draftbox("agent", "mock"); r.Code == 0 || !strings.Contains(r.Stderr, "the sign-in to mock has ended") {
		t.Errorf("a start after the refusal: %s", r)
	}
}

func TestSubscriptionOrKey(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		_, server := subscriptionPreset(w)
		cli, address := subscriptionAsk(w, server, "agent", "mock", "--sign-in")
		callback, _, _ := strings.Cut(address, "?")
		if page := subscriptionReturn(callback); !strings.Contains(page, "not the sign-in") {
			t.Errorf("with no state the browser got %q", page)
		}
		cli.Send("\x03")
		cli.Wait()
		w.Eventually("the callback's end", func() bool { return subscriptionReturn(callback) == "" })

		cli = w.CLI("agent", "mock", "--sign-in").StartPTY()
		cli.Expect("Choose 1 to 2")
		cli.Send("9\n 2 \n")
		cli.Expect("MOCK_KEY (not shown)")
		cli.Send(subscriptionMark + "\n")
		var secrets []api.Secret
		if r := cli.Wait(); r.Code != 0 || strings.Contains(r.Stdout, subscriptionMark) {
			t.Fatalf("a pasted key: %s", r)
		}
		if w.CLI("secret", "ls", "--json").JSON(&secrets); len(secrets) != 1 || secrets[0].Name != "MOCK_KEY" || secrets[0].Hosts[0] != server.Host("api.test") {
			t.Errorf("stored %+v", secrets)
		}
	})
}
