package stubs

import (
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// A reader turns the schemas of one tool into shapes.
type reader struct {
	types   typeNames
	prefix  string
	budget  int
	records []*record

	root any
	// Both know a schema by its address, however it was reached.
	named   map[uintptr]*record
	reading map[uintptr]bool
}

func addressOf(schema object) uintptr { return reflect.ValueOf(schema).Pointer() }

// pay reports whether the budget covers one more part, with so many bytes of text.
func (r *reader) pay(bytes int) bool {
	r.budget = max(r.budget-nodeCost-bytes, 0)
	return r.budget > 0
}

func (r *reader) doc(description any) string {
	text, _ := description.(string)
	if text == "" || !r.pay(min(len(text), maxDoc)) {
		return ""
	}
	return readable(text)
}

func (r *reader) schema(raw json.RawMessage, role string) *shape {
	var root any
	if len(raw) > maxSchema || r.budget == 0 || json.Unmarshal(raw, &root) != nil {
		return unknown()
	}
	r.root, r.named, r.reading = root, map[uintptr]*record{}, map[uintptr]bool{}
	next := len(r.records)
	whole := r.read(root, r.prefix+role, 0)
	// Breadth first, so that a budget that runs out costs the innermost types.
	for ; next < len(r.records); next++ {
		r.fill(r.records[next])
	}
	return whole
}

// read gives name to the record that it finds, if that has none yet.
func (r *reader) read(node any, name string, depth int) *shape {
	schema, ok := node.(object)
	if !r.pay(0) || !ok || depth > maxDepth || r.reading[addressOf(schema)] {
		return unknown()
	}
	r.reading[addressOf(schema)] = true
	defer delete(r.reading, addressOf(schema))

	s := r.enum(schema)
	if s.kind == unknownKind && schema["properties"] == nil {
		s = r.composed(schema, name, depth+1)
	}
	if s.kind == unknownKind {
		s = r.typed(schema, name, depth+1)
	}
	if schema["nullable"] == true {
		return unionOf([]*shape{s, {kind: nullKind}})
	}
	return s
}

func (r *reader) enum(schema object) *shape {
	values, _ := schema["enum"].([]any)
	if only, ok := schema["const"]; ok {
		values = []any{only}
	}
	if len(values) == 0 || len(values) > maxEnum {
		return unknown()
	}
	s := &shape{kind: enumKind}
	for _, each := range values {
		value, ok := literal(each)
		if text, _ := value.(string); !ok || len(text) > maxDoc || !r.pay(len(text)) {
			return unknown()
		}
		s.values = append(s.values, value)
	}
	return s
}

// composed reads a schema that only stands for others.
func (r *reader) composed(schema object, name string, depth int) *shape {
	if ref, ok := schema["$ref"].(string); ok && schema["allOf"] == nil {
		target, key := r.resolve(ref)
		if depth > 1 || len(r.named) > 0 {
			name = r.prefix + pascal(key)
		}
		return r.read(target, name, depth)
	}
	if all, _ := schema["allOf"].([]any); len(all) == 1 && schema["$ref"] == nil {
		return r.read(all[0], name, depth)
	}
	choices, _ := schema["anyOf"].([]any)
	if choices == nil {
		choices, _ = schema["oneOf"].([]any)
	}
	if schema["allOf"] != nil {
		return unknown()
	}
	var members []*shape
	for _, choice := range choices {
		member := r.read(choice, name, depth)
		if member.kind == unknownKind {
			return member
		}
		members = append(members, member)
	}
	return unionOf(members)
}

// resolve follows a pointer within the schema, and returns its last key too. Nothing is ever fetched.
func (r *reader) resolve(ref string) (target any, key string) {
	if !r.pay(len(ref)) {
		return nil, ""
	}
	pointer, err := url.PathUnescape(ref)
	keys := strings.Split(pointer, "/")
	if err != nil || keys[0] != "#" {
		return nil, ""
	}
	target = r.root
	for _, escaped := range keys[1:] {
		key = strings.ReplaceAll(strings.ReplaceAll(escaped, "~1", "/"), "~0", "~")
		switch parent := target.(type) {
		case object:
			target = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, ""
			}
			target = parent[i]
		default:
			return nil, ""
		}
	}
	return target, key
}

func (r *reader) typed(schema object, name string, depth int) *shape {
	var types []any
	switch given := schema["type"].(type) {
	case string:
		types = []any{given}
	case []any:
		types = given
	default:
		if slices.ContainsFunc(r.partsOf(schema), hasProperties) || schema["additionalProperties"] != nil {
			types = []any{"object"}
		} else if schema["items"] != nil {
			types = []any{"array"}
		}
	}
	var members []*shape
	for _, each := range types {
		if !r.pay(0) {
			return unknown()
		}
		members = append(members, r.ofType(each, schema, name, depth))
	}
	return unionOf(members)
}

func (r *reader) ofType(typeName any, schema object, name string, depth int) *shape {
	switch typeName {
	case "null":
		return &shape{kind: nullKind}
	case "boolean":
		return &shape{kind: booleanKind}
	case "integer":
		return &shape{kind: integerKind}
	case "number":
		return &shape{kind: numberKind}
	case "string":
		return &shape{kind: stringKind}
	case "array":
		if schema["prefixItems"] != nil {
			return &shape{kind: arrayKind, item: unknown()}
		}
		return &shape{kind: arrayKind, item: r.read(schema["items"], name+"Item", depth)}
	case "object":
		return r.object(schema, name, depth)
	}
	return unknown()
}
