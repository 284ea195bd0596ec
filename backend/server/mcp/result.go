package mcp

import (
	"bytes"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// result is a struct with [common] in it.
type result interface{ shared() *common }

// common is what any result may have.
type common struct {
	TraceID string   `json:"trace_id" jsonschema:"Names this call in the audit log."`
	Sandbox string   `json:"sandbox,omitempty"`
	Handle  string   `json:"handle,omitempty" jsonschema:"The work goes on. Pass this to wait."`
	Next    string   `json:"next,omitempty" jsonschema:"What to do next."`
	Notes   []string `json:"notes,omitempty"`
	Error   *failure `json:"error,omitempty"`

	image *sdk.ImageContent
}

func (c *common) shared() *common { return c }

type failure struct {
	Code    api.Code `json:"code"`
	Message string   `json:"message"`
	Hint    string   `json:"hint"`
}

// ownHints take the place of those that send the caller to a command which it lacks.
var ownHints = []struct{ start, hint string }{
	{"See `draftbox ls`", "Call status for the sandboxes that you have, or leave out `sandbox` for your default one."},
	{"See `draftbox runs", "Use the id that `run` gave. Call status for those that have not ended."},
	{"See `draftbox snap ls", "Call status for the snapshots."},
	{"See `draftbox diff", "Call diff for the changes."},
	{"See `draftbox port", "Call ports for the forwards."},
	{"See `draftbox approvals", "Use a handle exactly as a result gave it."},
}

func failureOf(e *api.Error) *failure {
	told := &failure{e.Code, shorten(e.Detail, 2000), shorten(e.Hint, 2000)}
	for _, own := range ownHints {
		if strings.HasPrefix(e.Hint, own.start) {
			told.Hint = own.hint
		}
	}
	return told
}

// reply is a result that is complete, and is never changed again.
type reply struct {
	common
	value result
}

// forTool gives the text too, since older revisions know no structured content.
func (r *reply) forTool() *sdk.CallToolResult {
	data := encode(r.value)
	content := []sdk.Content{&sdk.TextContent{Text: string(data)}}
	if r.image != nil {
		content = append(content, r.image)
	}
	return &sdk.CallToolResult{Content: content, StructuredContent: json.RawMessage(data), IsError: r.Error != nil}
}

// encode leaves < and & as they are, since a model reads the text.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Results and arguments hold only what JSON can.
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}
