package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const redeemPath = "/v1/signins/redeem"

func signInCode(t *testing.T, c *harness.Caller, headers ...string) string {
	t.Helper()
	return apiWant(t, c.Do("POST", "/v1/signins", nil, headers...), 201)["code"].(string)
}

func TestSignInWorksOnce(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	browser := w.HTTP("")
	in, err := w.Client().CreateSignIn(w.Context())
	if err != nil || in.URL != owner.Endpoint+"/#signin="+in.Code {
		t.Fatalf("%+v, %v", in, err)
	}
	redeem := func(code string, headers ...string) harness.Response {
		return browser.Do("POST", redeemPath, apiObject{"code": code}, headers...)
	}
	apiProblem(t, redeem(""), 401, api.CodeUnauthorized)
	apiProblem(t, redeem(strings.Repeat("x", 2000)), 413, api.CodeTooLarge)
	apiProblem(t, redeem(in.Code, "Origin: wails://wails"), 403, api.CodeForbidden)

	var token api.Token
	stale := []string{"Origin: " + browser.Endpoint, "Authorization: Bearer stale", "Idempotency-Key: k"}
	redeem(in.Code, stale...).JSON(&token)
	if token.Role != api.Owner || token.Name != "browser" || token.ExpiresAt.Sub(token.CreatedAt).Round(time.Hour) != 12*time.Hour {
		t.Fatalf("redeemed %+v", token)
	}
	apiProblem(t, redeem(in.Code, stale...), 401, api.CodeUnauthorized)

	signedIn := w.HTTP(token.Secret)
	if info := apiWant(t, signedIn.Do("GET", "/v1/info", nil), 200); info["token_id"] != token.ID {
		t.Errorf("signed in: %v", info)
	}
	if info, err := w.Client().Info(w.Context()); err != nil || info.TokenID != "" {
		t.Errorf("on the socket: %+v, %v", info, err)
	}
	code := signInCode(t, signedIn, "Idempotency-Key: k")
	if again := signInCode(t, signedIn, "Idempotency-Key: k"); again != code {
		t.Error("a repeat made another sign-in")
	}
	files, _ := filepath.Glob(filepath.Join(w.State, "draftbox.db*"))
	for _, file := range append(files, w.Paths().Log()) {
		if data, err := os.ReadFile(file); err != nil || strings.Contains(string(data), code) || strings.Contains(string(data), token.Secret) {
			t.Errorf("%s holds a secret, or %v", file, err)
		}
	}
	apiWant(t, signedIn.Do("DELETE", "/v1/tokens/"+token.ID, nil), 204)
	apiProblem(t, redeem(code), 401, api.CodeUnauthorized)
}

func TestOnlyTheAppGetsCORS(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	nobody := w.HTTP("")
	const allowed, asking = "Access-Control-Allow-Origin", "Access-Control-Request-Method: PATCH"
	for _, origin := range []string{"wails://wails", "http://wails.localhost"} {
		from := "Origin: " + origin
		preflight := nobody.Do("OPTIONS", "/v1/sandboxes/work", nil, from, asking)
		if h := preflight.Header; h.Get("Access-Control-Allow-Headers") != "Authorization, Content-Type, If-Match, Idempotency-Key, Draftbox-Passive" ||
			!strings.Contains(h.Get("Access-Control-Allow-Methods"), "PATCH") || h.Get("Access-Control-Max-Age") == "" {
			t.Errorf("preflight: %v", h)
		}
		for status, r := range map[int]harness.Response{
			204: preflight, 200: owner.Do("GET", "/v1/info", nil, from), 401: nobody.Do("GET", "/v1/info", nil, from),
			404: owner.Do("GET", "/v1/sandboxes/none", nil, from), 403: owner.Do("GET", "/v1/info", nil, from, "Host: example.test"),
		} {
			if h := r.Header; r.Status != status || h.Get(allowed) != origin || h.Get("Vary") != "Origin" || h.Get("Access-Control-Expose-Headers") != "ETag, Retry-After" {
				t.Errorf("want %d, got %s, %v", status, r, h)
			}
		}
	}
	for _, origin := range []string{"null", "http://wails.localhost:8080", "https://wails.localhost", "wails://wails.example.test", owner.Endpoint} {
		for _, r := range []harness.Response{nobody.Do("OPTIONS", "/v1/info", nil, "Origin: "+origin, asking), owner.Do("GET", "/v1/info", nil, "Origin: "+origin)} {
			if r.Header.Get(allowed) != "" || origin != owner.Endpoint && r.Status != 403 {
				t.Errorf("%s got %s, %v", origin, r, r.Header)
			}
		}
	}
}

func TestTheUIsFilesNeedNoToken(t *testing.T) {
	t.Parallel()
	nobody := harness.New(t, harness.User).HTTP("")
	for _, path := range []string{"/assets/", "/assets/none.js", "/assets/../index.html", "/assets/../v1/info"} {
		apiProblem(t, nobody.Do("GET", path, nil), 404, api.CodeNotFound)
	}
	for _, header := range []string{"Host: example.test", "Origin: http://example.test"} {
		apiProblem(t, nobody.Do("GET", "/", nil, header), 403, api.CodeForbidden)
	}
	apiProblem(t, nobody.Do("POST", "/", nil), 401, api.CodeUnauthorized)
}
