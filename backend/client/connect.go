package client

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// The variables that [Connect] reads, besides DRAFTBOX_HOME.
const (
	endpointVar = "DRAFTBOX_ENDPOINT"
	tokenVar    = "DRAFTBOX_TOKEN"
)

// Options says which manager to use, and as whom. With none of them and none
// of their variables, it is the local one, as its owner.
type Options struct {
	// Endpoint is as `draftbox endpoint` prints it, and needs a token. The
	// default is DRAFTBOX_ENDPOINT, unless Home is set.
	Endpoint string
	// Token is from `draftbox token create`. The default is DRAFTBOX_TOKEN.
	Token string
	// Home is the local manager's folder, in place of DRAFTBOX_HOME.
	Home string
	// Program is the draftbox that starts the local manager, in place of the one on PATH.
	Program string
	// RetryFor is how long a call is retried. Zero means 30 seconds, and less means not at all.
	RetryFor time.Duration
}

// Connect returns a client once its manager has answered. The client starts the
// local manager whenever it is not running, and retries where that is safe.
func Connect(ctx context.Context, o Options) (*Client, error) {
	c, err := o.client()
	if err != nil {
		return nil, err
	}
	c.http.Transport = &retrier{next: c.http.Transport, patience: cmp.Or(o.RetryFor, reconnectFor)}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if _, err := c.Info(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (o Options) client() (*Client, error) {
	if o.Endpoint == "" && o.Home == "" {
		o.Endpoint = os.Getenv(endpointVar)
	}
	token, given := os.LookupEnv(tokenVar)
	if o.Token != "" {
		token, given = o.Token, true
	}
	// An empty variable counts, so that a failed $(draftbox token create) makes nobody the owner.
	token = strings.TrimSpace(token)
	malformed := token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
	if malformed && (given || o.Endpoint != "") {
		return nil, api.Errorf(api.CodeUnauthorized, "the token is missing or malformed").Hintf("Pass what `draftbox token create` prints.")
	}
	if o.Endpoint != "" {
		endpoint := strings.TrimSuffix(strings.TrimSpace(o.Endpoint), "/")
		parsed, err := url.Parse(endpoint)
		if err != nil || parsed.Host == "" || !strings.EqualFold(endpoint, "http://"+parsed.Host) {
			return nil, api.Errorf(api.CodeInvalidRequest, "the endpoint is not http://HOST:PORT").Hintf("Pass what `draftbox endpoint` prints.")
		}
		return New("http://"+parsed.Host, token), nil
	}

	home, err := paths.Find()
	if o.Home != "" {
		home, err = paths.At(o.Home)
	}
	if err != nil {
		return nil, err
	}
	c := overSocket(func(ctx context.Context) (net.Conn, error) { return dialOrStart(ctx, home, o.start) })
	if given {
		c.header.Set("Authorization", "Bearer "+token)
	}
	return c, nil
}

// start goes through the CLI, since the manager lies beside that and not beside the caller.
func (o Options) start(ctx context.Context, home paths.Home) error {
	cmd := exec.CommandContext(ctx, cmp.Or(o.Program, "draftbox"), "endpoint")
	if o.Home != "" || os.Getenv(paths.HomeVar) != "" {
		cmd.Env = append(os.Environ(), paths.HomeVar+"="+home.State)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	err := cmd.Run()
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case cmd.ProcessState == nil:
		return api.Errorf(api.CodeUnavailable, "the manager did not start: %v", err).Hintf("Put the folder of draftbox on PATH, or name it in Options.Program.")
	}
	return api.Errorf(api.CodeUnavailable, "the manager did not start: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error())).Hintf("Run `draftbox doctor`.")
}
