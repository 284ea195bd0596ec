package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
)

// download writes a route's answer to w. It returns cutShort if that breaks off, and w's own errors as they are.
func (c *Client) download(ctx context.Context, path string, w io.Writer, cutShort error) error {
	response, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(w, breakable{response.Body, func() error { return cmp.Or(ctx.Err(), cutShort) }})
	return err
}

// breakable has one error for all the ways in which a connection ends.
type breakable struct {
	body  io.Reader
	broke func() error
}

func (b breakable) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
		err = b.broke()
	}
	return n, err
}
