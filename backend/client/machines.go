package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func machinePath(name string) string { return "/v1/machines/" + url.PathEscape(name) }

// Machines lists them, also those that have not been made.
func (c *Client) Machines(ctx context.Context) ([]api.Machine, error) {
	return call[[]api.Machine](ctx, c, http.MethodGet, "/v1/machines", nil)
}

// Machine returns one, with the steps of its start.
func (c *Client) Machine(ctx context.Context, name string) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodGet, machinePath(name), nil)
}

// AddMachine makes a machine, and returns once it is on.
func (c *Client) AddMachine(ctx context.Context, request api.AddMachine) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodPost, "/v1/machines?wait=true", request)
}

// StartMachine starts a machine. Without wait it returns once the start has begun.
func (c *Client) StartMachine(ctx context.Context, name string, wait bool) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodPost, fmt.Sprintf("%s/start?wait=%t", machinePath(name), wait), nil)
}

// StopMachine stops a machine and its sandboxes. Without force it refuses while runs are live.
func (c *Client) StopMachine(ctx context.Context, name string, force bool) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodPost, fmt.Sprintf("%s/stop?force=%t", machinePath(name), force), nil)
}

// ResizeMachine changes a machine's size, and returns once one that was on is on again.
func (c *Client) ResizeMachine(ctx context.Context, name string, request api.ResizeMachine, force bool) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodPatch, fmt.Sprintf("%s?wait=true&force=%t", machinePath(name), force), request)
}

// RemoveMachine deletes a machine with its sandboxes. Without force it refuses if that could drop work.
func (c *Client) RemoveMachine(ctx context.Context, name string, force bool) error {
	_, err := c.DeleteMachine(ctx, name, force)
	return err
}

// DeleteMachine is [Client.RemoveMachine], and tells what is left where force could only forget the machine.
func (c *Client) DeleteMachine(ctx context.Context, name string, force bool) (removed api.RemovedMachine, _ error) {
	response, err := c.send(ctx, http.MethodDelete, fmt.Sprintf("%s?force=%t", machinePath(name), force), nil)
	if err != nil {
		return removed, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		err = json.NewDecoder(response.Body).Decode(&removed)
	}
	return removed, err
}

// MachineLog returns the end of what a machine's starts have printed.
func (c *Client) MachineLog(ctx context.Context, name string) (api.MachineLog, error) {
	return call[api.MachineLog](ctx, c, http.MethodGet, machinePath(name)+"/log", nil)
}

// OnMachineWait has show called whenever a request begins to wait for the start
// of a machine, and stop when that request is answered. No request may be under
// way. It does nothing unless the client is on the owner's socket.
func (c *Client) OnMachineWait(show func(machine string) (stop func())) {
	transport := c.http.Transport
	if r, ok := transport.(*retrier); ok {
		transport = r.next
	}
	if t, ok := transport.(*socketTransport); ok {
		t.waiting = show
		c.header.Set(api.WaitHeader, "tell")
	}
}

// readFinal reads past the interim responses that tell of a wait.
func (t *socketTransport) readFinal(conn *socketConn, request *http.Request) (*http.Response, error) {
	for {
		response, err := http.ReadResponse(conn.reader, request)
		if err != nil || response.StatusCode != http.StatusProcessing {
			return response, err
		}
		_ = response.Body.Close()
		if t.waiting != nil {
			defer t.waiting(response.Header.Get(api.WaitHeader))()
		}
	}
}
