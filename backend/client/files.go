package client

import (
	"context"
	"io"
	"math"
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
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	address := c.base + filesPath(name, "/files/content", path) + "&mode=" + url.QueryEscape(mode)
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, address, cancelling{content, cancel})
	if err != nil {
		return err
	}
	request.GetBody = rereader(content, cancel)
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := c.http.Do(request)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return unreachable(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return problem(response)
	}
	// Reading to the end frees the connection for the next request.
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// rereader lets a request be sent again, or is nil if content can be read only once.
func rereader(content io.Reader, cancel context.CancelCauseFunc) func() (io.ReadCloser, error) {
	file, ok := content.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return func() (io.ReadCloser, error) {
		return io.NopCloser(cancelling{io.NewSectionReader(file, start, math.MaxInt64-start), cancel}), nil
	}
}

// cancelling ends a request whose body fails, which the manager would wait for.
type cancelling struct {
	content io.Reader
	cancel  context.CancelCauseFunc
}

func (c cancelling) Read(p []byte) (int, error) {
	n, err := c.content.Read(p)
	if err != nil && err != io.EOF {
		c.cancel(err)
	}
	return n, err
}
