package signin

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// attempt is a sign-in that has been started.
type attempt struct {
	*Flows
	api.PresetSignIn
	issuer          *issuer
	shelf           *shelf
	redirect, state string
}

func provider(address string) Provider {
	return Provider{
		Secret: "TOKEN", Hosts: []string{"api.test"}, AuthorizeURL: address + "/authorize", TokenURL: address, ClientID: "client",
		Scopes: []string{"one", "two"}, Params: map[string]string{"code": "true"}, Redirect: "http://localhost:0/callback",
		Claims: [][]string{{"email"}, {"org", "id"}, {"absent", "id"}},
	}
}

func start(t *testing.T, flows *Flows, change func(*Provider)) attempt {
	t.Helper()
	a := attempt{Flows: flows, issuer: newIssuer(t), shelf: &shelf{}}
	p := provider(a.issuer.URL)
	if change != nil {
		change(&p)
	}
	var err error
	if a.PresetSignIn, err = flows.Start(t.Context(), "mock", p, a.shelf.save); err != nil {
		t.Fatal(err)
	}
	link, _ := url.Parse(a.URL)
	query := link.Query()
	if query.Get("scope") != "one two" || query.Get("code") != "true" || query.Get("code_challenge_method") != "S256" {
		t.Fatalf("the link is %s", a.URL)
	}
	a.issuer.set(func() { a.issuer.asked = query })
	a.redirect, a.state = query.Get("redirect_uri"), query.Get("state")
	return a
}

func (a attempt) browse(query string) string {
	response, err := http.Get(a.redirect + "?" + query)
	if err != nil {
		return "closed"
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, page)
}

func TestSignInByBrowser(t *testing.T) {
	a := start(t, new(Flows), nil)
	for _, step := range [][2]string{
		{"code=the-code", "400"}, {"error=access_denied&state=guess", "400"}, {"code=the-code&state=" + a.state, "200 Draftbox is signed in"},
	} {
		if page := a.browse(step[0]); !strings.HasPrefix(page, step[1]) {
			t.Fatalf("%s: %s", step[0], page)
		}
	}
	if secret, err := a.Finish(t.Context(), "mock", ""); secret.Name != "TOKEN" || err != nil || a.Paste || a.browse("") != "closed" {
		t.Fatalf("%+v, %v, or the callback is still open", secret, err)
	}
	login := a.shelf.get()
	if login.Refresh != "refresh-1" || a.issuer.count() != 1 || fmt.Sprint(login.Account) != "map[email:a@example.test org:map[id:o1]]" {
		t.Errorf("stored %+v", login)
	}
}

func TestSignInByPaste(t *testing.T) {
	for _, form := range []string{"the-code", "\ufeff the-code#STATE\r\n", `"http://localhost:1/callback?code=the-` + "\n" + `code&state=STATE#_"`} {
		a := start(t, new(Flows), func(p *Provider) {
			p.Redirect, p.ExchangeBody, p.SendState = "https://example.test/code", BodyJSON, true
		})
		for text, want := range map[string]string{
			"wrong": "invalid_grant", "the-code#other": "another sign-in", "http://localhost/?code=the-code": "another sign-in",
			a.URL: "the link to the sign-in page", " ": "neither", "\x1b[A": "neither", "/?error=access_denied&state=" + a.state: "access_denied",
		} {
			_, err := a.Finish(t.Context(), "mock", text)
			wantError(t, err, api.CodeInvalidRequest, want)
		}
		_, err := a.Finish(t.Context(), "mock", strings.Repeat("a", maxPasted+1))
		wantError(t, err, api.CodeTooLarge, "8 KiB")
		if _, err := a.Finish(t.Context(), "mock", strings.Replace(form, "STATE", a.state, 1)); err != nil || !a.Paste || a.shelf.get().Access != "access-1" {
			t.Fatalf("%q: %v", form, err)
		}
		a.issuer.set(func() {
			if a.issuer.lastType != "application/json" || a.issuer.lastFields["state"] != a.state {
				t.Errorf("sent %v as %s", a.issuer.lastFields, a.issuer.lastType)
			}
		})
	}
}

func TestSignInEnds(t *testing.T) {
	flows := new(Flows)
	_, err := flows.Finish(t.Context(), "mock", "")
	wantError(t, err, api.CodeWrongState, "no sign-in")

	first := start(t, flows, nil)
	samePort := func(p *Provider) { p.Redirect = first.redirect }
	busy := provider(first.issuer.URL)
	samePort(&busy)
	_, err = flows.Start(t.Context(), "other", busy, nil)
	wantError(t, err, api.CodeUnavailable, "cannot wait for the browser")

	second := start(t, flows, samePort)
	if page := first.browse("code=the-code&state=" + first.state); !strings.HasPrefix(page, "400") {
		t.Errorf("a replaced sign-in: %s", page)
	}
	second.browse("error=access_denied&state=" + second.state)
	_, err = flows.Finish(t.Context(), "mock", "")
	wantError(t, err, api.CodeInvalidRequest, "access_denied")

	third := start(t, flows, nil)
	gone, leave := context.WithCancel(t.Context())
	leave()
	if _, err := flows.Finish(gone, "mock", ""); !errors.Is(err, context.Canceled) || third.browse("") != "closed" {
		t.Errorf("%v, or the callback is open with nobody waiting", err)
	}
	if _, err := flows.Finish(t.Context(), "mock", "the-code"); err != nil {
		t.Errorf("a paste after the wait was given up: %v", err)
	}
}

func TestProviderIsChecked(t *testing.T) {
	for want, change := range map[string]func(*Provider){
		"token_url":     func(p *Provider) { p.TokenURL = "http://example.test/token" },
		"authorize_url": func(p *Provider) { p.AuthorizeURL = "file:///page" },
		"redirect":      func(p *Provider) { p.Redirect = "http://0.0.0.0:1455/" },
		"refresh_body":  func(p *Provider) { p.RefreshBody = "xml" },
		"without state": func(p *Provider) { p.Params["state"] = "fixed" },
		"claims":        func(p *Provider) { p.Claims = [][]string{{}} },
	} {
		p := provider("https://example.test")
		change(&p)
		if err := p.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestCallsGoThroughTheProxy(t *testing.T) {
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	names := []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"}
	for _, name := range names {
		for _, other := range append(names, "NO_PROXY", "no_proxy", "SSL_CERT_FILE") {
			t.Setenv(other, "")
		}
		t.Setenv(name, proxy.URL)
		if _, err := ask(t.Context(), "https://auth.invalid/token", BodyForm, nil); err == nil || len(asked) == 0 || <-asked != "CONNECT auth.invalid:443" {
			t.Errorf("%s was passed over: %v", name, err)
		}
	}
}

func TestRootsMayBeSavedWithAByteOrderMark(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"access_token": "a"}`) }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "roots.pem")
	t.Setenv("SSL_CERT_FILE", file)
	if _, err := ask(t.Context(), server.URL, BodyForm, nil); err == nil || !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("with no such file: %v", err)
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, append([]byte("\ufeff"), certificate...), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := ask(t.Context(), server.URL, BodyForm, nil); got.Access != "a" {
		t.Error(err)
	}
}

func TestASandboxSeesAnIDTokenThatNeverExpires(t *testing.T) {
	vars := provider("").Vars(Login{Access: "access-1", Refresh: "refresh-1", Account: map[string]any{"email": "a@example.test"}})
	if got := fmt.Sprint(claimsOf(vars["id_token"])); got != "map[email:a@example.test exp:4.1024448e+09]" {
		t.Errorf("its claims are %s", got)
	}
	if delete(vars, "id_token"); fmt.Sprint(vars) != "map[claim.email:a@example.test claim.id:]" {
		t.Errorf("the other variables are %v", vars)
	}
}
