package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// effect is what a tool does to the draft. None writes to the project.
type effect int

const (
	reads effect = iota
	adds
	overwrites
	// runs may do anything that the sandbox may, on the network too.
	runs
)

type tool struct {
	name, title string
	effect      effect
	description string
}

const maxPath = 4095

// bounds holds the limits of arguments by name, since a name means the same in every tool.
var bounds = map[string]func(*jsonschema.Schema){
	"sandbox": longest(100), "profile": longest(100), "name": longest(100), "snapshot": longest(100), "since": longest(100),
	"run": longest(100), "handle": longest(100), "host": longest(2000), "note": longest(1000), "glob": longest(1000), "pattern": longest(1000),
	"project": longest(maxPath), "path": longest(maxPath), "workdir": longest(maxPath), "cursor": longest(2 * maxPath),
	"input": longest(api.InputWindow), "text": longest(api.InputWindow / 4),
	"offset": between(0, 1<<53-1), "line": between(1, maxRead), "lines": between(1, maxRead), "depth": between(1, 64),
	"timeout_seconds": between(1, 7*24*3600), "wait_seconds": between(0, 24*3600), "forward": between(1, 65535), "close": between(1, 65535),
	"encoding": func(s *jsonschema.Schema) { s.Enum = []any{asText, asBase64} },
	"paths":    pathList, "take_project": pathList,
	"command": func(s *jsonschema.Schema) {
		s.AnyOf = []*jsonschema.Schema{{Type: "string"}, {Type: "array", Items: &jsonschema.Schema{Type: "string"}}}
	},
}

func pathList(s *jsonschema.Schema) { s.MaxItems, s.Items.MaxLength = new(10_000), new(maxPath) }

func longest(n int) func(*jsonschema.Schema) {
	return func(s *jsonschema.Schema) { s.MaxLength = &n }
}

func between(least, most float64) func(*jsonschema.Schema) {
	return func(s *jsonschema.Schema) { s.Minimum, s.Maximum = &least, &most }
}

// schemaOf gives each value one type, since some models take no other schema.
func schemaOf[T any](open bool) *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	var tidy func(*jsonschema.Schema)
	tidy = func(s *jsonschema.Schema) {
		if len(s.Types) == 2 {
			s.Type, s.Types = s.Types[1], nil
		}
		if open {
			s.AdditionalProperties, s.Required = nil, nil
		}
		if s.Items != nil {
			tidy(s.Items)
		}
		for _, property := range s.Properties {
			tidy(property)
		}
	}
	tidy(schema)
	return schema
}

// add registers a tool whose result is an Out. The SDK's own wrapper would refuse arguments with no trace id and no hint.
func add[Out, In any](f *face, t tool, work func(*call, In) (result, error)) {
	input, output := schemaOf[In](false), schemaOf[Out](true)
	for name, property := range input.Properties {
		if bound := bounds[name]; bound != nil {
			bound(property)
		}
	}
	// An error or a handle must fit it too.
	output.Required = []string{"trace_id"}
	resolved, err := input.Resolve(nil)
	if err != nil {
		panic(err)
	}
	f.server.AddTool(&sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: input, OutputSchema: output,
		Annotations: &sdk.ToolAnnotations{
			Title: t.title, ReadOnlyHint: t.effect == reads, IdempotentHint: t.effect == reads,
			DestructiveHint: new(t.effect >= overwrites), OpenWorldHint: new(t.effect == runs),
		},
	}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		traceparent, _ := request.Params.Meta["traceparent"].(string)
		return f.do(ctx, t.name, traceparent, func(c *call) (result, error) {
			var in In
			if err := decode(request.Params.Arguments, resolved, &in); err != nil {
				return nil, api.Errorf(api.CodeInvalidRequest, "the arguments do not fit: %s", shorten(err.Error(), 400)).
					Hintf("%s takes %s, and needs %s.", t.name, strings.Join(slices.Sorted(maps.Keys(input.Properties)), ", "), cmp.Or(strings.Join(input.Required, ", "), "none of them"))
			}
			return work(c, in)
		}).forTool(), nil
	})
}

// decode takes null for an argument that is left out, as models send it.
func decode(raw json.RawMessage, schema *jsonschema.Resolved, into any) error {
	var arguments map[string]any
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return err
		}
	}
	if arguments == nil {
		arguments = map[string]any{}
	}
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	if err := schema.Validate(arguments); err != nil {
		return err
	}
	// This also writes 2.0 as 2.
	return json.Unmarshal(encode(arguments), into)
}
