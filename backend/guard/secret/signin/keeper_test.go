package signin

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// rig is a keeper of a token that lasts an hour, with a clock that the test moves.
type rig struct {
	*Keeper
	t      *testing.T
	issuer *issuer
	shelf  *shelf
	now    time.Time
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, issuer: newIssuer(t), now: time.Now()}
	login := Login{Preset: "mock", TokenURL: r.issuer.URL, ClientID: "client"}
	r.shelf = &shelf{login: login.with(tokens{Access: "access-0", Refresh: "refresh-0", ExpiresIn: "3600"}, r.now)}
	r.Keeper = &Keeper{Store: r.shelf, Now: func() time.Time { return r.now }}
	return r
}

func (r *rig) pass(d time.Duration) { r.now = r.now.Add(d) }

// want asks from many callers at once.
func (r *rig) want(rejected, token string, calls int) {
	r.t.Helper()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if got, err := r.Instead(r.t.Context(), "TOKEN", rejected); got != token || err != nil || r.shelf.get().Access != token {
				r.t.Errorf("got %q and %v, want %q, stored", got, err, token)
			}
		})
	}
	if callers.Wait(); r.issuer.count() != calls {
		r.t.Fatalf("%d calls to the provider, want %d", r.issuer.count(), calls)
	}
}

func (r *rig) fails(code api.Code, text string) {
	r.t.Helper()
	_, err := r.Token(r.t.Context(), "TOKEN")
	wantError(r.t, err, code, text)
}

func TestRefreshesOnceShortlyBeforeExpiry(t *testing.T) {
	r := newRig(t)
	r.pass(54 * time.Minute)
	r.want("", "access-0", 0)
	r.pass(2 * time.Minute)
	r.want("", "access-1", 1)
	r.pass(30 * 24 * time.Hour)
	r.want("", "access-2", 2)
}

func TestRefreshesAfterA401ButNotAtEach(t *testing.T) {
	r := newRig(t)
	r.want("access-0", "access-1", 1)
	r.want("access-1", "access-1", 1)
	r.pass(rejectEvery)
	r.want("access-0", "access-1", 1)
	r.want("access-1", "access-2", 2)
}

func TestRefreshOutlastsItsCallerAndTheManager(t *testing.T) {
	r := newRig(t)
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	r.issuer.set(func() { r.issuer.before = func() { leave(); <-left } })
	r.pass(time.Hour)
	if _, err := r.Token(ctx, "TOKEN"); !errors.Is(err, context.Canceled) {
		t.Errorf("the caller left with %v", err)
	}
	close(left)
	if r.Close(); r.shelf.get().Refresh != "refresh-1" {
		t.Errorf("stored %+v", r.shelf.get())
	}
	r.fails(api.CodeUnavailable, "shutting down")
}

func TestATokenIsNeitherUsedNorLostUntilStored(t *testing.T) {
	r := newRig(t)
	r.shelf.broken = api.Errorf(api.CodeInternal, "the disk is full")
	r.pass(time.Hour)
	r.fails(api.CodeInternal, "full")
	r.fails(api.CodeInternal, "full")
	r.shelf.broken = nil
	r.want("", "access-1", 1)
}

func TestANewSignInWinsOverARefreshUnderWay(t *testing.T) {
	r := newRig(t)
	r.issuer.set(func() {
		r.issuer.before = func() { _, _ = r.shelf.save(t.Context(), Login{Access: "other", Refresh: "other"}) }
	})
	r.pass(time.Hour)
	r.want("", "other", 1)
}

func TestFailuresBackOffAndPass(t *testing.T) {
	r := newRig(t)
	answer := func(status int, body string) {
		r.issuer.set(func() {
			r.issuer.instead = func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			}
		})
	}
	answer(http.StatusServiceUnavailable, "")
	r.pass(56 * time.Minute)
	r.want("", "access-0", 1)
	r.pass(time.Second)
	r.want("", "access-0", 2)
	r.pass(time.Second)
	r.want("", "access-0", 2)

	for _, test := range []struct {
		status     int
		body, want string
	}{
		{http.StatusTemporaryRedirect, "", "status 307"},
		{http.StatusUnauthorized, "<html>a firewall", "status 401"},
		{http.StatusTooManyRequests, `{"error": {"type": "rate_limit_error"}}`, "rate_limit_error"},
		{http.StatusBadRequest, `{"error": "refresh-0"}`, "status 400"},
		{http.StatusOK, `{"access_token": "a\r\nb"}`, "no usable token"},
		{http.StatusOK, `{}`, "no usable token"},
		{http.StatusOK, strings.Repeat(" ", maxReply+1), "over 256 KiB"},
	} {
		answer(test.status, test.body)
		r.pass(time.Hour)
		calls := r.issuer.count()
		r.fails(api.CodeUnavailable, test.want)
		if r.fails(api.CodeUnavailable, test.want); r.issuer.count() != calls+1 {
			t.Errorf("%s: %d calls, want 1", test.want, r.issuer.count()-calls)
		}
	}
	r.issuer.set(func() { r.issuer.instead = nil })
	r.pass(longestBackoff)
	r.want("", "access-1", r.issuer.count()+1)
}

func TestARefusalIsStoredAndFinal(t *testing.T) {
	r := newRig(t)
	r.issuer.set(func() { r.issuer.serial = 7 })
	for range 2 {
		r.pass(time.Hour)
		r.fails(api.CodeSignedOut, "invalid_grant")
		r.Keeper = &Keeper{Store: r.shelf, Now: r.Now}
	}
	if hint := r.shelf.get().Problem().Hint; r.issuer.count() != 1 || !strings.Contains(hint, "draftbox agent mock --sign-in") {
		t.Errorf("%d calls, and the hint %q", r.issuer.count(), hint)
	}
}

func TestALifeIsReadFromTheReplyOrTheToken(t *testing.T) {
	sent := time.Unix(5000, 0)
	for life, reply := range map[time.Duration]tokens{
		time.Minute:     {Access: jwt(`{"exp": 9000}`), ExpiresIn: "60"},
		2 * time.Minute: {Access: jwt(`{"exp": 5120}`)},
		3 * time.Minute: {Access: jwt(`{"iat": 100, "exp": 280}`)},
		longestLife:     {Access: "a", ExpiresIn: "1e30"},
	} {
		if got := (Login{Refresh: "kept"}).with(reply, sent); got.ExpiresAt.Sub(sent) != life || !got.RenewAt.After(sent) || got.Refresh != "kept" {
			t.Errorf("%+v gives %+v", reply, got)
		}
	}
	if got := (Login{}).with(tokens{Access: "opaque"}, sent); !got.RenewAt.IsZero() {
		t.Errorf("a token with no known end is renewed at %v", got.RenewAt)
	}
}
