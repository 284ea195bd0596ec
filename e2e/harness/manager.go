//go:build linux

package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/client"
)

// Context returns a context that ends with the test, or after [Patience].
func (w *World) Context() context.Context {
	ctx, cancel := context.WithTimeout(w.t.Context(), Patience)
	w.t.Cleanup(cancel)
	return ctx
}

// Endpoint starts the manager if need be, and returns its base URL.
func (w *World) Endpoint() string {
	w.t.Helper()
	return strings.TrimSpace(w.MustDraftbox("endpoint"))
}

// Client starts the manager if need be, and returns the owner's client. The
// client itself never starts one, since that would not run as the user.
func (w *World) Client() *client.Client {
	w.t.Helper()
	w.Endpoint()
	c := client.IfRunning(w.Paths())
	w.t.Cleanup(c.Close)
	return c
}

// Token issues a token. The flags are further ones for `token create`.
func (w *World) Token(role string, flags ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.MustDraftbox(append([]string{"token", "create", "--role", role}, flags...)...))
}

// ManagerPID returns the process id of the manager, which must be running.
func (w *World) ManagerPID() int {
	w.t.Helper()
	c := client.IfRunning(w.Paths())
	defer c.Close()
	info, err := c.Info(w.Context())
	w.check(err)
	return info.PID
}

// GuestPID returns the process id of the guest, which must be running.
func (w *World) GuestPID() int {
	w.t.Helper()
	pid := w.FindGuest()
	if pid == 0 {
		w.t.Fatal("no guest listens")
	}
	return pid
}

// A Caller sends plain HTTP requests to the manager's TCP port.
type Caller struct {
	Endpoint, Token string
	w               *World
}

// Response is the whole answer to a request.
type Response struct {
	Status int
	Header http.Header
	Body   string
	w      *World
}

// HTTP starts the manager if need be, and returns a caller that sends the token, if there is one.
func (w *World) HTTP(token string) *Caller {
	w.t.Helper()
	return &Caller{Endpoint: w.Endpoint(), Token: token, w: w}
}

// Do sends a request. A string body goes as it is, and any other but nil as
// JSON. Each header is given as "Name: value", and Host may be among them.
func (c *Caller) Do(method, path string, body any, headers ...string) Response {
	c.w.t.Helper()
	content, literal := body.(string)
	if !literal && body != nil {
		data, err := json.Marshal(body)
		c.w.check(err)
		content = string(data)
	}
	request, err := http.NewRequestWithContext(c.w.Context(), method, c.Endpoint+path, strings.NewReader(content))
	c.w.check(err)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	c.w.check(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	c.w.check(err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(data), w: c.w}
}

// JSON decodes the body into value.
func (r Response) JSON(value any) {
	r.w.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), value); err != nil {
		r.w.t.Fatalf("%v in %s", err, r)
	}
}

// String shows the response in a failure message.
func (r Response) String() string { return fmt.Sprintf("status %d: %s", r.Status, tail(r.Body)) }
