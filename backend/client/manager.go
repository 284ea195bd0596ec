package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Info describes the manager.
func (c *Client) Info(ctx context.Context) (api.Info, error) {
	return call[api.Info](ctx, c, http.MethodGet, "/v1/info", nil)
}

// Doctor checks the machine, with a real sandbox.
func (c *Client) Doctor(ctx context.Context, request api.Doctor) ([]api.Check, error) {
	return call[[]api.Check](ctx, c, http.MethodPost, "/v1/doctor", request)
}

// Shutdown stops every sandbox, the guest and the manager.
func (c *Client) Shutdown(ctx context.Context) error {
	_, err := c.ShutdownAll(ctx)
	return err
}

// ShutdownAll is [Client.Shutdown], and tells of the machines that did not stop.
func (c *Client) ShutdownAll(ctx context.Context) (left []api.Warning, _ error) {
	response, err := c.send(ctx, http.MethodPost, "/v1/shutdown", nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if warnings := response.Header.Get(api.LeftRunningHeader); warnings != "" {
		err = json.Unmarshal([]byte(warnings), &left)
	}
	return left, err
}

// CreateToken issues a token. Only this reply holds its secret.
func (c *Client) CreateToken(ctx context.Context, request api.CreateToken) (api.Token, error) {
	return call[api.Token](ctx, c, http.MethodPost, "/v1/tokens", request)
}

// CreateSignIn returns a link that signs one browser in to the UI, within ten minutes.
func (c *Client) CreateSignIn(ctx context.Context) (api.SignIn, error) {
	return call[api.SignIn](ctx, c, http.MethodPost, "/v1/signins", nil)
}

// Tokens lists the tokens that are valid.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return call[[]api.Token](ctx, c, http.MethodGet, "/v1/tokens", nil)
}

// RevokeToken ends a token, and the requests that use it.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(id), nil)
}

// Profiles lists the built-in profiles and the user's own.
func (c *Client) Profiles(ctx context.Context) ([]api.Profile, error) {
	return call[[]api.Profile](ctx, c, http.MethodGet, "/v1/profiles", nil)
}

// CheckProfile loads a profile by name or file, or the one that a project's sandboxes get.
func (c *Client) CheckProfile(ctx context.Context, request api.CheckProfile) (api.Profile, error) {
	return call[api.Profile](ctx, c, http.MethodPost, "/v1/profiles/check", request)
}

// TestPolicy says what would become of a command or a connection.
func (c *Client) TestPolicy(ctx context.Context, request api.PolicyTest) (api.PolicyDecision, error) {
	return call[api.PolicyDecision](ctx, c, http.MethodPost, "/v1/policy/test", request)
}

// InitProject writes a draftbox.yaml to a project that has none.
func (c *Client) InitProject(ctx context.Context, project string) (api.ProjectFile, error) {
	return call[api.ProjectFile](ctx, c, http.MethodPost, "/v1/projects/init", api.Project{Project: api.Text(project)})
}

// Trust trusts the present content of a project's draftbox.yaml.
func (c *Client) Trust(ctx context.Context, project string) (api.ProjectFile, error) {
	return call[api.ProjectFile](ctx, c, http.MethodPost, "/v1/projects/trust", api.Project{Project: api.Text(project)})
}

// Distrust undoes [Client.Trust].
func (c *Client) Distrust(ctx context.Context, project string) error {
	return c.do(ctx, http.MethodPost, "/v1/projects/distrust", api.Project{Project: api.Text(project)})
}

// Events yields the events after a sequence number, or from now on if that is
// negative, until ctx ends or the connection breaks.
func (c *Client) Events(ctx context.Context, after int64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		conn, err := c.dial(ctx, "/v1/events?after="+strconv.FormatInt(after, 10))
		if err != nil {
			yield(api.Event{}, err)
			return
		}
		defer conn.CloseNow()
		for {
			var event api.Event
			_, data, err := conn.Read(ctx)
			if err == nil {
				err = json.Unmarshal(data, &event)
			} else {
				err = unreachable(ctx, err)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}
