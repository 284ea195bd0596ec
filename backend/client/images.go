package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func imagePath(route, name string) string {
	return "/v1/images" + route + "?name=" + url.QueryEscape(name)
}

// Images lists the stored images by name.
func (c *Client) Images(ctx context.Context) ([]api.Image, error) {
	return call[[]api.Image](ctx, c, http.MethodGet, "/v1/images", nil)
}

// ImageTransfers lists the pulls, pushes and imports that are under way.
func (c *Client) ImageTransfers(ctx context.Context) ([]api.ImageTransfer, error) {
	return call[[]api.ImageTransfer](ctx, c, http.MethodGet, "/v1/images/transfers", nil)
}

// PullImage gets an image from its registry, and waits for it.
func (c *Client) PullImage(ctx context.Context, request api.PullImage) (api.Image, error) {
	return call[api.Image](ctx, c, http.MethodPost, "/v1/images/pull", request)
}

// PushImage sends an image to a registry, and waits for that.
func (c *Client) PushImage(ctx context.Context, request api.PushImage) error {
	return c.do(ctx, http.MethodPost, "/v1/images/push", request)
}

// RemoveImage removes a name, and with the last one the image.
func (c *Client) RemoveImage(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, imagePath("", name), nil)
}

// ImportImage stores a tar of a root file system, a `docker save` file or an OCI layout. Size is 0 where it is not known.
func (c *Client) ImportImage(ctx context.Context, name string, archive io.Reader, size int64) (image api.Image, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+imagePath("/import", name), cancelling{archive, cancel})
	if err != nil {
		return image, err
	}
	request.ContentLength, request.GetBody, request.Header = size, rereader(archive, cancel), c.header.Clone()
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := c.http.Do(request)
	if err != nil && ctx.Err() != nil {
		return image, context.Cause(ctx)
	} else if err != nil {
		return image, unreachable(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return image, problem(response)
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return image, unreachable(ctx, err)
	}
	err = json.Unmarshal(content, &image)
	return image, err
}

// ExportImage writes an image to w, as an OCI layout in a tar.
func (c *Client) ExportImage(ctx context.Context, name string, w io.Writer) error {
	response, err := c.send(ctx, http.MethodGet, imagePath("/export", name), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(w, response.Body); err == io.ErrUnexpectedEOF { //nolint:errorlint // The body returns it bare, and w's own errors must pass.
		return api.Errorf(api.CodeConflict, "the export was cut short: the image was removed, or the manager stopped").Hintf("Try again.")
	}
	return err
}

// InitProjectOn is [Client.InitProject] with a stored image in the new file, which is then trusted.
func (c *Client) InitProjectOn(ctx context.Context, project, image string) (api.ProjectFile, error) {
	return call[api.ProjectFile](ctx, c, http.MethodPost, "/v1/projects/init", api.InitProject{Project: api.Text(project), Image: image})
}
