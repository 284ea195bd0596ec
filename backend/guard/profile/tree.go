package profile

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxAliased bounds the bytes that all aliases of a file stand for together.
const maxAliased = maxFileSize

// blankLine matches a line that only looks empty; the lexer refuses a tab on one.
var blankLine = regexp.MustCompile(`(?m)^[ \t]+$`)

type kind string

const (
	kindNull   kind = "nothing"
	kindScalar kind = "a single value"
	kindList   kind = "a list"
	kindMap    kind = "a map"
)

// node is a YAML value. A scalar keeps its text as typed, so 1.10 stays 1.10.
type node struct {
	kind  kind
	line  int
	text  string
	items []*node
	pairs []pair
	size  int // About the bytes it would take with aliases written out.
}

type pair struct {
	key   string
	line  int
	value *node
}

// parseTree returns the document in data. It is null if the file is empty, or
// if r has been told why it is not YAML that a profile may use.
func parseTree(data []byte, r *report) *node {
	empty := &node{kind: kindNull, line: 1}
	text, badLine := decodeText(data)
	if badLine != 0 {
		r.addf(badLine, "this is not plain text in UTF-8 or UTF-16; save the file as UTF-8")
		return empty
	}
	tokens := tokenize(blankLine.ReplaceAllString(text, "")+"\n", r)
	if len(tokens) == 0 {
		return empty
	}
	// Duplicate keys are found later, along with every other problem.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		line, message := 1, err.Error()
		if e, ok := errors.AsType[yaml.Error](err); ok && e.GetToken() != nil {
			line, message = e.GetToken().Position.Line, e.GetMessage()
		}
		hint := "indent with spaces, close brackets and quotes, and quote values that hold * or :"
		if strings.ContainsRune(text, '\u00a0') {
			hint = "the file holds non-breaking spaces, so replace them with plain ones"
		}
		r.addf(line, "this is not valid YAML (%s); %s", strings.Trim(quote(message), `"`), hint)
		return empty
	}
	if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		r.addf(tokens[0].Position.Line, "this is not one YAML document; keep one profile in a file")
		return empty
	}
	b := builder{report: r, anchors: map[string]*node{}}
	root := b.build(file.Docs[0].Body)
	if len(r.problems) > 0 {
		return empty
	}
	return root
}

// builder turns the parser's tree into nodes.
type builder struct {
	*report
	anchors map[string]*node
	aliased int
}

func (b *builder) build(from ast.Node) *node {
	n := &node{kind: kindNull, line: from.GetToken().Position.Line, size: 1}
	switch v := from.(type) {
	case *ast.NullNode:
	case *ast.StringNode:
		n.kind, n.text = kindScalar, v.Value
	case *ast.LiteralNode:
		n.kind, n.text = kindScalar, v.Value.Value
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		n.kind, n.text = kindScalar, from.GetToken().Value
	case *ast.SequenceNode:
		n.kind = kindList
		for _, value := range v.Values {
			item := b.build(value)
			n.items = append(n.items, item)
			n.size += item.size
		}
	case *ast.MappingNode:
		b.addPairs(n, v.Values...)
	case *ast.MappingValueNode:
		b.addPairs(n, v)
	case *ast.AnchorNode:
		// Named only once built, so that nothing can contain itself.
		n = b.build(v.Value)
		b.anchors[v.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		return b.alias(n, v.Value.GetToken().Value)
	case *ast.TagNode:
		b.addf(n.line, "%s is a YAML tag, which profiles do not use; remove it, or put the value in quotes", quote(v.Start.Value))
	default:
		b.addf(n.line, "profiles do not use YAML's %s; write plain keys and values, and share them with extends", quote(from.GetToken().Value))
	}
	n.size += len(n.text)
	return n
}

func (b *builder) addPairs(n *node, values ...*ast.MappingValueNode) {
	n.kind = kindMap
	for _, v := range values {
		key, value := b.build(v.Key), b.build(v.Value)
		if value.kind == kindNull {
			value = &node{kind: kindNull, line: key.line, size: 1}
		}
		n.pairs = append(n.pairs, pair{key: key.text, line: key.line, value: value})
		n.size += key.size + value.size
	}
}

// alias returns the node with that anchor, or else the null node at.
func (b *builder) alias(at *node, name string) *node {
	target, ok := b.anchors[name]
	switch {
	case b.aliased > maxAliased:
		return at
	case !ok:
		b.addf(at.line, "YAML reads a leading * as an alias, and none has this name; write it in quotes: %s", quote("*"+name))
		return at
	}
	if b.aliased += target.size; b.aliased > maxAliased {
		b.addf(at.line, "aliases expand to more than %d KiB; write the values out", maxAliased>>10)
		return at
	}
	return target
}
