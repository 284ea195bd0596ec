package agents

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlSyntax struct{}

// A statement is a table's header, or a key with its value.
type statement struct {
	// path starts at the document's root.
	path     []string
	header   bool
	from, to int
	// keyEnd is where its last key ends.
	keyEnd int
}

func (tomlSyntax) parse(text string) (object, error) {
	root := object{}
	err := toml.Unmarshal([]byte(text), &root)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return root, err
}

func statementsOf(text string) (list []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{header: node.Kind != unstable.KeyValue, from: -1}
		if !s.header {
			s.path = slices.Clone(table)
		}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			if s.from < 0 {
				s.from = int(key.Raw.Offset)
			}
			s.path, s.keyEnd = append(s.path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.to = int(node.Raw.Offset + node.Raw.Length); s.header {
			table = s.path
			s.from = len(strings.TrimRight(text[:s.from], "[ \t"))
			s.to = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[s.keyEnd:], " \t"), "]"))
		}
		list = append(list, s)
	}
	return list
}

// set adds an entry as a table at the end, or changes one field of an entry that is a table.
func (t tomlSyntax) set(text string, path []string, value any) string {
	newline := newlineOf(text)
	if entry, ok := value.(object); ok && len(path) == 2 {
		if text != "" {
			if !strings.HasSuffix(text, "\n") {
				text += newline
			}
			text += newline
		}
		text += "[" + strings.Join(path, ".") + "]" + newline
		for _, key := range fieldsOf(entry) {
			text += key + " = " + formatTOML(entry[key]) + newline
		}
		return text
	}
	for _, s := range statementsOf(text) {
		if !s.header && slices.Equal(s.path, path) {
			return text[:s.keyEnd] + " = " + formatTOML(value) + text[s.to:]
		}
	}
	text = t.unset(text, path)
	for _, s := range statementsOf(text) {
		if s.header && slices.Equal(s.path, path[:2]) {
			line, _, _ := strings.Cut(text[s.to:], "\n")
			end := s.to + len(strings.TrimSuffix(line, "\r"))
			return text[:end] + newline + path[2] + " = " + formatTOML(value) + text[end:]
		}
	}
	return text
}

func (tomlSyntax) unset(text string, path []string) string {
	newline := newlineOf(text)
	for _, s := range slices.Backward(statementsOf(text)) {
		if len(s.path) < len(path) || !slices.Equal(s.path[:len(path)], path) {
			continue
		}
		// The blank line before the last table was put there with it.
		if text = cutLine(text, s.from, s.to); s.header && len(text) == s.from && strings.HasSuffix(text, newline+newline) {
			text = strings.TrimSuffix(text, newline)
		}
	}
	return text
}

func formatTOML(value any) string {
	o, ok := value.(object)
	if !ok || len(o) == 0 {
		return formatInline(value)
	}
	var pairs []string
	for _, key := range fieldsOf(o) {
		name := key
		if key == "" || strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			name = quote(key)
		}
		pairs = append(pairs, name+" = "+formatTOML(o[key]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}
