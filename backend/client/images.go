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
	answer, err := c.upload(ctx, http.MethodPost, imagePath("/import", name), archive, size)
	if err == nil {
		err = json.Unmarshal(answer, &image)
	}
	return image, err
}

// ExportImage writes an image to w, as an OCI layout in a tar.
func (c *Client) ExportImage(ctx context.Context, name string, w io.Writer) error {
	return c.download(ctx, imagePath("/export", name), w,
		api.Errorf(api.CodeConflict, "the export was cut short: the image was removed, or the manager stopped").Hintf("Try again."))
}

// InitProjectOn is [Client.InitProject] with a stored image in the new file, which is then trusted.
func (c *Client) InitProjectOn(ctx context.Context, project, image string) (api.ProjectFile, error) {
	return call[api.ProjectFile](ctx, c, http.MethodPost, "/v1/projects/init", api.InitProject{Project: api.Text(project), Image: image})
}
