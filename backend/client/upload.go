package client

import (
	"context"
	"io"
	"math"
	"net/http"
)

// upload sends content as it is read, and returns the answer. Size is 0 where it is not known.
func (c *Client) upload(ctx context.Context, method, path string, content io.Reader, size int64) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, cancelling{content, cancel})
	if err != nil {
		return nil, err
	}
	request.ContentLength, request.GetBody, request.Header = size, rereader(content, cancel), c.header.Clone()
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := c.http.Do(request)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, unreachable(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, problem(response)
	}
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	return answer, nil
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
