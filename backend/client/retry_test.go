package client

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// script is a manager that meets each attempt with its next step, and repeats the last.
type script struct {
	steps        []string
	keys, bodies map[string]bool
	attempts     int
}

func (s *script) RoundTrip(request *http.Request) (*http.Response, error) {
	step := s.steps[min(s.attempts, len(s.steps)-1)]
	s.attempts++
	body, _ := io.ReadAll(request.Body)
	s.keys[request.Header.Get("Idempotency-Key")], s.bodies[string(body)] = true, true
	answer := func(status int, body io.Reader) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}, "Retry-After": {"7"}}, Body: io.NopCloser(body)}, nil
	}
	switch step {
	case "down":
		return nil, &net.OpError{Op: "dial", Err: errors.New("refused")}
	case "lost":
		return nil, io.ErrUnexpectedEOF
	case "cut":
		return answer(http.StatusOK, iotest.ErrReader(io.ErrUnexpectedEOF))
	case "limited":
		return answer(http.StatusTooManyRequests, strings.NewReader(`{"code": "rate_limited"}`))
	case "failed":
		return answer(http.StatusInternalServerError, strings.NewReader(`{"code": "internal"}`))
	}
	return answer(http.StatusOK, strings.NewReader("{}"))
}

func TestOnlyWhatIsSafeIsRetried(t *testing.T) {
	type call func(context.Context, *Client) error
	run := func(ctx context.Context, c *Client) error {
		_, err := c.CreateRun(ctx, "box", api.CreateRun{Shell: true})
		return err
	}
	remove := func(ctx context.Context, c *Client) error { return c.Remove(ctx, "box", true) }
	write := func(content io.Reader) call {
		return func(ctx context.Context, c *Client) error { return c.WriteFile(ctx, "box", "f", "", content) }
	}
	for name, test := range map[string]struct {
		call     call
		steps    string
		attempts int
		seconds  time.Duration
		code     api.Code
	}{
		"a run":                   {run, "down lost cut limited ok", 5, 7, ""},
		"a failure":               {run, "failed ok", 1, 0, api.CodeInternal},
		"a lasting limit":         {run, "limited", 5, 28, "rate_limited"},
		"a manager that is gone":  {run, "down", 36, 29, api.CodeUnavailable},
		"a removal that was lost": {remove, "down limited lost ok", 3, 7, api.CodeUnavailable},
		"a file":                  {write(strings.NewReader("text")), "limited ok", 2, 7, ""},
		"a pipe":                  {write(iotest.OneByteReader(strings.NewReader("text"))), "limited ok", 1, 0, "rate_limited"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				manager := &script{steps: strings.Fields(test.steps), keys: map[string]bool{}, bodies: map[string]bool{}}
				transport := &retrier{next: manager, patience: reconnectFor}
				transport.answered.Store(true)
				c := New("http://localhost", "token")
				c.http.Transport = transport
				began := time.Now()
				if err := test.call(t.Context(), c); (err != nil || test.code != "") && !api.IsCode(err, test.code) {
					t.Errorf("got %v, want the code %q", err, test.code)
				}
				if took := time.Since(began) / time.Second; manager.attempts != test.attempts || took != test.seconds {
					t.Errorf("%d attempts in %d s", manager.attempts, took)
				}
				if len(manager.keys) != 1 || len(manager.bodies) != 1 || name == "a run" && manager.keys[""] {
					t.Errorf("the attempts had the keys %v and the bodies %v", manager.keys, manager.bodies)
				}
			})
		})
	}
}

func TestConnectRefusesBadOptions(t *testing.T) {
	t.Setenv(endpointVar, "")
	t.Setenv(tokenVar, "")
	home := t.TempDir()
	for options, code := range map[Options]api.Code{
		{Home: home}:                                         api.CodeUnauthorized,
		{Home: home, Token: "a\nb"}:                          api.CodeUnauthorized,
		{Endpoint: "not a URL", Token: "t"}:                  api.CodeInvalidRequest,
		{Endpoint: "ftp://", Token: "t"}:                     api.CodeInvalidRequest,
		{Home: home, Token: "t", Program: home + "/missing"}: api.CodeUnavailable,
	} {
		_, err := Connect(t.Context(), options)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code || refusal.Hint == "" {
			t.Errorf("%+v: got %v, want %s with a hint", options, err, code)
		}
	}
}
