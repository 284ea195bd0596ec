package mcp

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	maxArtifact = 4 << 20
	plainText   = "text/plain"
	patchText   = "text/x-diff"
)

// address is what a resource's URI says.
type address struct {
	// name is that of a sandbox or a run.
	name, path string
	offset     int64
}

type resourceResult struct {
	common
	contents sdk.ResourceContents
	// next is the offset of the next page, or 0.
	next int64
}

func (f *face) resources() {
	const sandboxes = "draftbox://sandboxes/{sandbox}"
	for _, r := range []struct {
		uri, name, kind, description string
		read                         func(*call, address) (*resourceResult, error)
	}{
		{"draftbox://status", "status", "application/json", "Your projects and sandboxes.", (*call).statusResource},
		{"draftbox://diff", "diff", patchText, "How the default sandbox's draft differs from the project.", (*call).diffResource},
		{sandboxes + "/diff{?offset}", "sandbox-diff", patchText, "How a sandbox's draft differs from the project.", (*call).diffResource},
		{sandboxes + "/files/{+path}", "file", "", "A file of a sandbox, in pages. Add ?offset=N for a later one.", (*call).fileResource},
		{sandboxes + "/artifacts/{+path}", "artifact", "", "A whole file that a run made, as bytes. Up to 4 MiB.", (*call).artifactResource},
		{"draftbox://runs/{run}/log{?offset}", "log", plainText, "A run's output, with both streams in order.", (*call).logResource},
	} {
		handler := func(ctx context.Context, request *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return f.readResource(ctx, request.Params.URI, r.name, r.read)
		}
		if strings.Contains(r.uri, "{") {
			f.server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: r.uri, Name: r.name, MIMEType: r.kind, Description: r.description}, handler)
		} else {
			f.server.AddResource(&sdk.Resource{URI: r.uri, Name: r.name, MIMEType: r.kind, Description: r.description}, handler)
		}
	}
}

func invalidParams(message string, data any) error {
	e := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
	if data != nil {
		e.Data = encode(data)
	}
	return e
}

func parseAddress(uri string) (a address, _ error) {
	u, err := url.Parse(uri)
	if err == nil && u.Query().Has("offset") {
		a.offset, err = strconv.ParseInt(u.Query().Get("offset"), 10, 64)
	}
	if err != nil || a.offset < 0 {
		return a, api.Errorf(api.CodeInvalidRequest, "the URI or its offset is malformed").Hintf("Fill in a template, and escape the path as in a URL.")
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	_, a.path, _ = strings.Cut(rest, "/")
	a.name = name
	return a, nil
}

func (f *face) readResource(ctx context.Context, uri, name string, read func(*call, address) (*resourceResult, error)) (*sdk.ReadResourceResult, error) {
	r := f.do(ctx, "resource "+name, "", func(c *call) (result, error) {
		a, err := parseAddress(uri)
		if err != nil {
			return nil, err
		}
		return read(c, a)
	})
	if r.Error != nil {
		return nil, invalidParams(r.Error.Message+". "+r.Error.Hint, r.value)
	}
	out, ok := r.value.(*resourceResult)
	if !ok {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the sandbox is not ready yet. Read the resource again.", Data: encode(common{TraceID: r.TraceID})}
	}
	page := &sdk.ReadResourceResult{Meta: sdk.Meta{"trace_id": r.TraceID}, Contents: []*sdk.ResourceContents{&out.contents}}
	if out.next > 0 {
		base, _, _ := strings.Cut(uri, "?")
		if name == "diff" {
			base = "draftbox://sandboxes/" + r.Sandbox + "/diff"
		}
		next := fmt.Sprintf("%s?offset=%d", base, out.next)
		// Few clients show _meta to their model.
		page.Meta["next_uri"] = next
		page.Contents = append(page.Contents, &sdk.ResourceContents{MIMEType: plainText, Text: "[This is one page. The next is " + next + "]"})
	}
	return page, nil
}

// textPage gives empty text as an empty blob, since contents must have one of the two.
func textPage(text string, next int64) *resourceResult {
	if text == "" {
		return &resourceResult{contents: sdk.ResourceContents{Blob: []byte{}}, next: next}
	}
	return &resourceResult{contents: sdk.ResourceContents{Text: text}, next: next}
}

func (c *call) statusResource(address) (*resourceResult, error) {
	status, err := c.status(statusArgs{})
	if err != nil {
		return nil, err
	}
	status.shared().TraceID = c.caller.Trace
	return textPage(string(encode(status)), 0), nil
}

func (c *call) diffResource(a address) (*resourceResult, error) {
	page, err := c.diff(diffArgs{Offset: a.offset, target: target{Sandbox: a.name}})
	if err != nil {
		return nil, err
	}
	diff := page.(*diffResult)
	return textPage(diff.Patch, diff.NextOffset), nil
}

func (c *call) fileResource(a address) (*resourceResult, error) {
	page, err := c.readFile(readArgs{atFile: atFile{a.path}, Offset: a.offset, Encoding: asText, target: target{Sandbox: a.name}})
	if err != nil {
		return nil, err
	}
	file := page.(*readResult)
	out := textPage(file.Content, file.NextOffset)
	if out.contents.MIMEType = plainText; file.Encoding == asBase64 {
		out.contents = sdk.ResourceContents{MIMEType: "application/octet-stream"}
		out.contents.Blob, err = base64.StdEncoding.DecodeString(file.Content)
	}
	return out, err
}

func (c *call) artifactResource(a address) (*resourceResult, error) {
	w := &window{size: maxArtifact, data: []byte{}}
	if _, err := c.fileWindow(target{Sandbox: a.name}, a.path, w); err != nil {
		return nil, err
	}
	if w.more {
		return nil, api.Errorf(api.CodeTooLarge, "the artifact is over %d MiB", maxArtifact>>20).Hintf("A person can copy it out with `draftbox promote`.")
	}
	// What a sandbox made must never be a document for a client to render.
	kind := http.DetectContentType(w.data)
	if !strings.HasPrefix(kind, "image/") {
		kind = "application/octet-stream"
	}
	return &resourceResult{contents: sdk.ResourceContents{MIMEType: kind, Blob: w.data}}, nil
}

func (c *call) logResource(a address) (*resourceResult, error) {
	page, err := c.readOutput(outputArgs{ofRun{a.name}, a.offset})
	if err != nil {
		return nil, err
	}
	run := page.(*runResult)
	out := textPage(run.merged, 0)
	if run.OmittedBytes > 0 {
		out.contents.Text = fmt.Sprintf("[... %d bytes are gone ...]\n", run.OmittedBytes) + run.merged
	}
	if run.NextOffset < run.OutputBytes {
		out.next = run.NextOffset
	}
	return out, nil
}
