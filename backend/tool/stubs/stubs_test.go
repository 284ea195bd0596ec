package stubs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/tool/stubs"
)

type object = map[string]any

var oddNames = []string{
	"", " ", "-", "class", "class_", "def", "delete", "default", "import", "await", "None", "arguments", "eval", "1st", "x1st",
	"a.b", "a-b", "a b", "a_b", "aB", "A_B", "天気", "погода", "é", "ﬁle", "file", "😀", "__proto__", "proto", "__esModule",
	"__init__", "__debug__", "__getattr__", "constructor", "toString", "toJSON", "then", "exports", "require", "module", "tool", "serve",
	"call", "_call", "_more", "_OMIT", "_id", "_runtime", "_index", "index", "package", "ToolError", "Content", "Promise", "Array", "List",
	"str", "int", "list", "self", "json", "socket", "typing", "fs", "../up", "a/b", "FileInput",
	strings.Repeat("long", 100), strings.Repeat("long", 101),
}

// hostileTexts try to leave a string or a comment. One that did would write the file "canary".
func hostileTexts() []string {
	texts := []string{
		"@ts-nocheck", "x\n@ts-expect-error", "@ts-ignore", `/// <reference path="missing.d.ts" />`, "{@link x} @deprecated",
		"//# sourceMappingURL=x", "-*- coding: utf-7 -*-", "x\n# mypy: ignore-errors", `>>> open("canary", "w")`, `>>>>> x`,
		`ends in \`, `ends in "`, `""`, `""""" five`, `\N{oops} \u12 \x`, "a\x00b", "\u202eevil\u2066", "\ufeff\x1b[2J\x7f\u0085", "%s %[2]d",
	}
	for _, escape := range []string{`"`, `\"`, `'`, `"""`, `\"""`, "`", "*/", "*\x00/", "\"\x00\"\"", "\n", "\r", "\u2028", "\u2029"} {
		texts = append(texts,
			escape+`+require("fs").writeFileSync("canary","")+`+escape,
			escape+`+str(open("canary","w"))+`+escape)
	}
	return append(texts, `open("canary","w")`, "${require('fs').writeFileSync('canary','')}")
}

func encode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

const orderSchema = `{"type": "object", "required": ["items", "from"], "properties": {
	"from": {"type": "string", "description": "Who pays."},
	"items": {"type": "array", "items": {"$ref": "#/$defs/Line%20item"}},
	"speed": {"enum": ["slow", "fast", 3, true, null]},
	"note": {"type": ["string", "null"]},
	"tags": {"type": "object", "additionalProperties": {"type": "integer"}},
	"pay": {"oneOf": [
		{"properties": {"by": {"const": "card"}, "number": {"type": "string"}}, "required": ["by", "number"]},
		{"properties": {"by": {"const": "cash"}}, "required": ["by"], "additionalProperties": true}]},
	"gift": {"allOf": [{"$ref": "#/$defs/Line%20item"}, {"properties": {"to": {"type": "string"}}, "required": ["to"]}]},
	"next": {"$ref": "#"}, "loop": {"$ref": "#/$defs/loop"}, "remote": {"$ref": "other.json#/x"}, "never": false,
	"constructor": {"type": "string"}},
"$defs": {
	"Line item": {"type": "object", "required": ["sku"], "properties": {
		"sku": {"type": "string"}, "parts": {"type": "array", "items": {"$ref": "#/$defs/Line%20item"}}}},
	"loop": {"anyOf": [{"$ref": "#/$defs/loop"}, {"type": "string"}]}}}`

func testServers() []stubs.Server {
	total := json.RawMessage(`{"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}`)
	shop := stubs.Server{Name: "my-shop", Tools: []stubs.Tool{
		{Name: "place-order", Description: "Places an order.", Input: json.RawMessage(orderSchema), Output: total},
		{Name: "echo", Input: json.RawMessage(`{"type": "object"}`)},
		{Name: "unstructured", Input: json.RawMessage(`{"type": "object", "additionalProperties": false}`), Output: total},
	}}

	odd, properties := stubs.Server{Name: "odd"}, object{}
	for _, text := range slices.Concat(oddNames, hostileTexts()) {
		properties[text] = object{"type": "string", "description": text}
		odd.Tools = append(odd.Tools, stubs.Tool{Name: text, Description: text})
	}
	everything := object{"properties": properties, "description": strings.Join(hostileTexts(), "\n")}
	hostile := stubs.Server{Name: "hostile", Tools: []stubs.Tool{
		{Name: "keys", Input: encode(everything), Output: encode(everything)},
		{Name: "pick", Input: encode(object{"properties": object{"one": object{"enum": hostileTexts()}}, "required": []string{"one"}})},
	}}
	for i, schema := range []string{
		`{`, `[]`, `true`, `null`, `{"type": 7}`, `{"type": [{}, []]}`, `{"properties": 1, "required": {}}`, `{"$ref": "#"}`, `{"$ref": "#/%"}`,
		`{"allOf": [{"$ref": "#"}, 3]}`, `{"anyOf": []}`, `{"enum": [{}, 1.5, 1e300]}`, `{"type": "array", "items": [{}]}`, `{"type": "null"}`,
	} {
		raw := json.RawMessage(schema)
		hostile.Tools = append(hostile.Tools, stubs.Tool{Name: fmt.Sprint("malformed", i), Input: raw, Output: raw})
	}

	servers := []stubs.Server{shop, odd, hostile, {Name: "empty"}}
	for _, name := range slices.Concat(oddNames, hostileTexts()[19:23]) {
		servers = append(servers, stubs.Server{Name: name, Tools: []stubs.Tool{{Name: "ping"}}})
	}
	return servers
}

func generate(t *testing.T, servers ...stubs.Server) map[string][]byte {
	t.Helper()
	files, err := stubs.Generate(servers)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestOrderChangesNothing(t *testing.T) {
	t.Parallel()
	reversed := testServers()
	slices.Reverse(reversed)
	for _, server := range reversed {
		slices.Reverse(server.Tools)
	}
	if !maps.EqualFunc(generate(t, testServers()...), generate(t, reversed...), bytes.Equal) {
		t.Error("the files differ")
	}
}

func TestFilesHideNothing(t *testing.T) {
	t.Parallel()
	for path, content := range generate(t, testServers()...) {
		name := strings.TrimPrefix(strings.TrimPrefix(path, stubs.NodeFolder+"/"), stubs.PythonFolder+"/")
		if name == "" || name[0] == '.' || strings.Contains(name, "/") || len(name) > 100 {
			t.Errorf("%q is no plain file of a package", path)
		}
		if at := bytes.IndexFunc(content, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); at >= 0 {
			t.Errorf("%s has an invisible character at byte %d", path, at)
		}
		if strings.HasSuffix(name, ".js") && bytes.Contains(content, []byte("//#")) {
			t.Errorf("%s names a source map", path)
		}
	}
}

func TestNoToolTakesAnothersName(t *testing.T) {
	t.Parallel()
	tools := []stubs.Tool{{Name: "get-sum"}, {Name: "read.file"}, {Name: "read_file"}, {Name: "a-b"}, {Name: "a.b"}, {Name: "then"}, {Name: "then"}}
	files := generate(t, stubs.Server{Name: "s", Tools: tools})
	js, python := string(files[stubs.NodeFolder+"/s.js"]), string(files[stubs.PythonFolder+"/s.py"])
	for _, want := range []string{
		`exports.getSum = tool("get-sum"`, `exports.read_file = tool("read_file"`, `exports.then_ = tool("then"`, "def get_sum(",
		"def read_file(**_more: Any) -> List[Content]:\n    return _call(\"s\", \"read_file\"",
	} {
		if strings.Count(js+python, want) != 1 {
			t.Errorf("want %s once in\n%s%s", want, js, python)
		}
	}
	if strings.Contains(js, "exports.aB ") || strings.Contains(python, "def a_b(") {
		t.Errorf("one of two tools has the name that both claim:\n%s%s", js, python)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	defs := object{"d40": object{"type": "string"}}
	for i := range 40 {
		next := object{"type": "array", "items": object{"$ref": fmt.Sprint("#/$defs/d", i+1)}}
		defs[fmt.Sprint("d", i)] = object{"anyOf": slices.Repeat([]any{next}, 20)}
	}
	nested := func(open, end string, depth int) json.RawMessage {
		return json.RawMessage(strings.Repeat(open, depth) + "{}" + strings.Repeat(end, depth))
	}
	for name, schema := range map[string]json.RawMessage{
		"references that multiply": encode(object{"$ref": "#/$defs/d0", "$defs": defs}),
		"deep arrays":              nested(`{"items":`, "}", 2000),
		"deep records":             nested(`{"properties":{"a":`, "}}", 3000),
		"too large":                encode(object{"enum": []string{strings.Repeat("x", 300<<10)}}),
	} {
		server := stubs.Server{Name: "s"}
		for i := range 24 {
			server.Tools = append(server.Tools, stubs.Tool{Name: fmt.Sprint("t", i), Output: schema})
		}
		files := generate(t, server)
		types, python := files[stubs.NodeFolder+"/s.d.ts"], files[stubs.PythonFolder+"/s.py"]
		if len(types) > 4<<20 || len(python) > 8<<20 || bytes.Contains(python, bytes.Repeat([]byte("List["), 20)) {
			t.Errorf("%s: %d bytes of types and %d of Python, or too deep", name, len(types), len(python))
		}
		if got := bytes.Count(types, []byte("declare function")); got != len(server.Tools) {
			t.Errorf("%s: %d functions", name, got)
		}
	}
	for want, servers := range map[string][]stubs.Server{
		"two servers":  {{Name: "s"}, {Name: "s"}},
		"2000 at most": {{Name: "s", Tools: make([]stubs.Tool, stubs.MaxTools+1)}},
	} {
		if _, err := stubs.Generate(servers); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
