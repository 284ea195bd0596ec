package server

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// importPath is the one POST whose body is read as it arrives.
const importPath = "/v1/images/import"

// NamedImage is the image that a route is about. Its name has slashes, so it is no part of the path.
type NamedImage struct {
	Name string `query:"name" required:"true" example:"debian:12"`
}

type imageUpload struct {
	NamedImage
	body upload
}

// Resolve implements [huma.Resolver].
func (u *imageUpload) Resolve(c huma.Context) []error { return u.body.Resolve(c) }

func (r router) imageRoutes() {
	const exportPath = "/v1/images/export"
	reply(r, route{"listImages", "GET /v1/images", "List the images", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Image, error) { return r.service.Images(c) })
	act(r, route{"removeImage", "DELETE /v1/images", "Remove an image that no sandbox lies on", 0},
		func(ctx context.Context, c auth.Caller, in *NamedImage) error {
			return r.service.RemoveImage(ctx, c, in.Name)
		})
	reply(r, route{"listImageTransfers", "GET /v1/images/transfers", "List the pulls, pushes and imports that are under way", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.ImageTransfer, error) {
			return r.service.ImageTransfers(c)
		})
	reply(r, route{"pullImage", "POST /v1/images/pull", "Get an image from its registry", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.PullImage]) (api.Image, error) {
			return r.service.PullImage(ctx, c, in.Body)
		})
	act(r, route{"pushImage", "POST /v1/images/push", "Send an image to a registry", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.PushImage]) error {
			return r.service.PushImage(ctx, c, in.Body)
		})
	reply(r, route{"importImage", "POST " + importPath, "Store a tar of a root file system, a docker save file or an OCI layout", 0}, r.importImage)
	handle(r, route{"exportImage", "GET " + exportPath, "Get an image as an OCI layout in a tar", 0},
		func(ctx context.Context, c auth.Caller, in *NamedImage) (*huma.StreamResponse, error) {
			write, err := r.service.ExportImage(ctx, c, in.Name)
			return download(unknownSize, write, err)
		})
	paths := r.api.OpenAPI().Paths
	paths[exportPath].Get.Responses["200"].Content, paths[importPath].Post.RequestBody = rawBytes(), &huma.RequestBody{Content: rawBytes()}
}

func (r router) importImage(ctx context.Context, caller auth.Caller, in *imageUpload) (api.Image, error) {
	request := in.body.request
	size, _ := strconv.ParseInt(request.Header("Content-Length"), 10, 64)
	image, err := r.service.ImportImage(ctx, caller, in.Name, untimedAtEnd{&in.body}, size)
	if err != nil && size <= maxDrained {
		_ = request.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.CopyN(io.Discard, request.BodyReader(), maxDrained)
	}
	return image, err
}

// untimedAtEnd lifts the last read's deadline, which would cancel the work that follows.
type untimedAtEnd struct{ *upload }

func (u untimedAtEnd) Read(p []byte) (int, error) {
	n, err := u.upload.Read(p)
	if errors.Is(err, io.EOF) {
		_ = u.request.SetReadDeadline(time.Time{})
	}
	return n, err
}
