package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// ErrNotRunning is returned by a client that may not start the manager.
var ErrNotRunning = errors.New("the manager is not running")

// Client talks to one manager. It is safe for concurrent use.
type Client struct {
	base   string
	header http.Header
	http   *http.Client
}

// New returns a client of the manager at endpoint.
func New(endpoint, token string) *Client {
	return &Client{
		base: strings.TrimSuffix(endpoint, "/"), header: http.Header{"Authorization": {"Bearer " + token}},
		http: &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16}},
	}
}

// Local returns the owner's client of the manager in home, which it starts
// whenever it is not running.
func Local(home paths.Home) *Client {
	return overSocket(func(ctx context.Context) (net.Conn, error) { return dialOrStart(ctx, home, startManager) })
}

// IfRunning is [Local], but fails with [ErrNotRunning] in place of starting the manager.
func IfRunning(home paths.Home) *Client {
	return overSocket(func(ctx context.Context) (net.Conn, error) {
		conn, err := paths.Dial(ctx, home.Socket())
		if err != nil {
			return nil, ErrNotRunning
		}
		return conn, nil
	})
}

func overSocket(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{base: "http://localhost", header: http.Header{}, http: &http.Client{Transport: &socketTransport{dial: dial}}}
}

// SetInteractive says that a person waits for this client's calls, so that a busy
// manager takes them before the owner's scripts. It must come before the first call.
func (c *Client) SetInteractive() { c.header.Set(api.InteractiveHeader, "1") }

// Close lets go of idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// send returns a response whose status is a success.
func (c *Client) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, problem(response)
	}
	return response, nil
}

func unreachable(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if ctx.Err() != nil || errors.Is(err, ErrNotRunning) {
		return err
	}
	return api.Errorf(api.CodeUnavailable, "the manager does not answer: %v", err).Hintf("Try again. If that fails too, run `draftbox doctor`.")
}

func problem(response *http.Response) error {
	failure := new(api.Error)
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(failure) != nil || failure.Code == "" {
		return api.Errorf(api.CodeInternal, "the server answered %s", response.Status).Hintf("Check that the endpoint is Draftbox's.")
	}
	return failure
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (result T, err error) {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return result, unreachable(ctx, err)
	}
	if len(content) > 0 {
		err = json.Unmarshal(content, &result)
	}
	return result, err
}

func (c *Client) do(ctx context.Context, method, path string, body any) error {
	_, err := call[struct{}](ctx, c, method, path, body)
	return err
}
