package server

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const octetStream = "application/octet-stream"

// Placed is a path in a sandbox.
type Placed struct {
	Named
	Path string `query:"path" doc:"Relative to the draft, or absolute in the sandbox. None means the draft."`
}

// upload is a request whose body is read as it arrives.
type upload struct {
	Placed
	Mode    string `query:"mode" doc:"The nine permission bits in octal. The default is 644."`
	request huma.Context
}

// Resolve implements [huma.Resolver].
func (u *upload) Resolve(c huma.Context) []error {
	u.request = c
	return nil
}

// Read bounds each pause, and not the whole.
func (u *upload) Read(p []byte) (int, error) {
	_ = u.request.SetReadDeadline(time.Now().Add(bodyTime))
	return u.request.BodyReader().Read(p)
}

func (r router) fileRoutes() {
	const files, content = "/v1/sandboxes/{name}/files", "/v1/sandboxes/{name}/files/content"
	reply(r, route{"getFile", "GET " + files, "Describe a file, a link, or a folder with its entries", 0},
		func(ctx context.Context, c auth.Caller, in *Placed) (api.File, error) {
			return r.service.File(ctx, c, in.Name, in.Path)
		})
	act(r, route{"makeFile", "POST " + files, "Make a folder or a link", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Placed
			Body api.MakeFile
		}) error {
			return r.service.MakeFile(ctx, c, in.Name, in.Path, in.Body)
		})
	handle(r, route{"readFile", "GET " + content, "Get a file's bytes", 0}, r.readFile)
	act(r, route{"writeFile", "PUT " + content, "Write a file, whole or not at all", 0},
		func(ctx context.Context, c auth.Caller, in *upload) error {
			size, _ := strconv.ParseInt(in.request.Header("Content-Length"), 10, 64)
			err := r.service.CheckUpload(c, in.Name, size)
			if err == nil {
				err = r.service.WriteFile(ctx, c, in.Name, in.Path, in.Mode, in)
			}
			// Of a larger one the caller would still be sending.
			if err != nil && size <= maxDrained {
				_ = in.request.SetReadDeadline(time.Now().Add(time.Second))
				_, _ = io.CopyN(io.Discard, in.request.BodyReader(), maxDrained)
			}
			return err
		})
	item := r.api.OpenAPI().Paths[content]
	item.Get.Responses["200"].Content, item.Put.RequestBody = rawBytes(), &huma.RequestBody{Content: rawBytes()}
}

func rawBytes() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{octetStream: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}

func (r router) readFile(ctx context.Context, caller auth.Caller, in *Placed) (*huma.StreamResponse, error) {
	return download(r.service.ReadFile(ctx, caller, in.Name, in.Path))
}

// unknownSize sends a download in chunks, of which the last tells that it is whole.
const unknownSize = -1

// asAttachment keeps what a sandbox made from ever being a document on this origin.
func asAttachment(c huma.Context, mediaType string) {
	c.SetHeader("Content-Type", mediaType)
	c.SetHeader("Content-Disposition", "attachment")
	c.SetHeader("Content-Security-Policy", "sandbox; default-src 'none'")
}

func download(size int64, write func(io.Writer) error, err error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(c huma.Context) {
		asAttachment(c, octetStream)
		if size != unknownSize {
			c.SetHeader("Content-Length", strconv.FormatInt(size, 10))
		}
		c.SetStatus(http.StatusOK)
		if write(c.BodyWriter()) != nil {
			// A body shorter than its length tells the caller.
			c.BodyWriter().(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}}, err
}
