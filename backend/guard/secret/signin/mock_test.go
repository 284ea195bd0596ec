package signin

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// issuer is a provider whose codes and refresh tokens work once.
type issuer struct {
	*httptest.Server
	mu sync.Mutex
	// asked is the query of the sign-in page.
	asked          url.Values
	serial, calls  int
	lastType       string
	lastFields     map[string]string
	instead        http.HandlerFunc
	before         func()
	codeIsRedeemed bool
}

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{}
	i.Server = httptest.NewServer(i)
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) set(change func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

func (i *issuer) count() (calls int) {
	i.set(func() { calls = i.calls })
	return calls
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.calls++; i.before != nil {
		i.before()
	}
	if i.instead != nil {
		i.instead(w, r)
		return
	}
	fields := map[string]string{}
	if i.lastType = r.Header.Get("Content-Type"); i.lastType == "application/json" {
		_ = json.NewDecoder(r.Body).Decode(&fields)
	} else if r.ParseForm() == nil {
		for name := range r.PostForm {
			fields[name] = r.PostForm.Get(name)
		}
	}
	i.lastFields = fields
	sum := sha256.Sum256([]byte(fields["code_verifier"]))
	switch {
	case fields["client_id"] == "client" && fields["grant_type"] == "refresh_token" && fields["refresh_token"] == fmt.Sprint("refresh-", i.serial):
	case fields["client_id"] == "client" && fields["grant_type"] == "authorization_code" && fields["code"] == "the-code" && !i.codeIsRedeemed &&
		fields["redirect_uri"] == i.asked.Get("redirect_uri") && base64.RawURLEncoding.EncodeToString(sum[:]) == i.asked.Get("code_challenge"):
		i.codeIsRedeemed = true
	default:
		http.Error(w, `{"error": "invalid_grant", "error_description": "no such `+fields["refresh_token"]+`"}`, http.StatusBadRequest)
		return
	}
	i.serial++
	_, _ = fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 3600, "id_token": %q}`,
		i.serial, jwt(`{"email": "a@example.test", "sid": "private", "org": {"id": "o1", "key": "private"}}`))
}

// shelf is a [Store] of one login.
type shelf struct {
	mu     sync.Mutex
	login  Login
	broken error
}

func (s *shelf) Load(context.Context, string) (Login, error) { return s.get(), nil }

func (s *shelf) get() Login {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.login
}

func (s *shelf) Replace(_ context.Context, _ string, old, next Login) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken == nil && s.login.Refresh == old.Refresh {
		s.login = next
	}
	return s.broken
}

func (s *shelf) save(_ context.Context, login Login) (api.Secret, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login = login
	return api.Secret{Name: "TOKEN"}, nil
}

func wantError(t *testing.T, err error, code api.Code, text string) {
	t.Helper()
	if !api.IsCode(err, code) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "refresh-") {
		t.Fatalf("got %#v, want %s with %q and no token", err, code, text)
	}
}
