package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func filesPath(name, route, path string) string {
	return sandboxPath(name) + route + "?path=" + url.QueryEscape(path)
}

// File describes a path, relative to the draft or absolute in the sandbox. A
// link at its end is followed only if a slash comes after it.
func (c *Client) File(ctx context.Context, name, path string) (api.File, error) {
	return call[api.File](ctx, c, http.MethodGet, filesPath(name, "/files", path), nil)
}

// MakeFile makes a folder or a link.
func (c *Client) MakeFile(ctx context.Context, name, path string, request api.MakeFile) error {
	return c.do(ctx, http.MethodPost, filesPath(name, "/files", path), request)
}

// ReadFile writes a file's bytes to w.
func (c *Client) ReadFile(ctx context.Context, name, path string, w io.Writer) error {
	return c.download(ctx, filesPath(name, "/files/content", path), w,
		api.Errorf(api.CodeConflict, "%.300q was cut short: it shrank, the sandbox stopped, or the connection to its machine broke", path).Hintf("Try again."))
}

// WriteFile puts content at a path, whole or not at all. Mode is in octal, or "" for 644.
func (c *Client) WriteFile(ctx context.Context, name, path, mode string, content io.Reader) error {
	_, err := c.upload(ctx, http.MethodPut, filesPath(name, "/files/content", path)+"&mode="+url.QueryEscape(mode), content, 0)
	return err
}
