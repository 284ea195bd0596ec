package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

func (jsonSyntax) parse(text string) (root object, _ error) {
	if strings.TrimSpace(text) == "" {
		return object{}, nil
	}
	// The parser recurses with no limit of its own.
	if nesting(text) > maxDepth {
		return nil, fmt.Errorf("it is nested over %d deep", maxDepth)
	}
	plain, err := hujson.Standardize(terminated(text))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return root, nil
}

// terminated ends a comment on the last line, as the parser wants.
func terminated(text string) []byte { return []byte(text + "\n") }

// nesting passes over strings and comments, whose brackets and quotes could hide the real ones.
func nesting(text string) (deepest int) {
	depth := 0
	skipTo := func(from int, end string) int {
		if n := strings.Index(text[from:], end); n >= 0 {
			return from + n + len(end) - 1
		}
		return len(text)
	}
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(text[i:], "//"):
			i = skipTo(i, "\n")
		case strings.HasPrefix(text[i:], "/*"):
			i = skipTo(i+2, "*/")
		case b == '[' || b == '{':
			depth++
			deepest = max(deepest, depth)
		case b == ']' || b == '}':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

// descend follows path as far as it exists. It returns the last object, the
// index in it of the next key or -1, and the path from that key on.
func descend(text string, path []string) (at hujson.Value, index int, rest []string) {
	at, _ = hujson.Parse(terminated(text))
	for ; ; path = path[1:] {
		index = -1
		for i, member := range membersOf(at) {
			// Of two with one name, the last counts.
			if name, _ := member.Name.Value.(hujson.Literal); name.String() == path[0] {
				index = i
			}
		}
		if index < 0 || len(path) == 1 {
			return at, index, path
		}
		at = membersOf(at)[index].Value
	}
}

func membersOf(v hujson.Value) []hujson.ObjectMember {
	if o, ok := v.Value.(*hujson.Object); ok {
		return o.Members
	}
	return nil
}

func (jsonSyntax) set(text string, path []string, value any) string {
	newline := newlineOf(text)
	if strings.TrimSpace(text) == "" {
		text += "{}" + newline
	}
	at, index, rest := descend(text, path)
	members, unit := membersOf(at), indentUnit(text)
	if index >= 0 {
		old := members[index].Value
		return text[:old.StartOffset] + formatJSON(value, newline+indentAt(text, old.StartOffset), unit) + text[old.EndOffset:]
	}
	for ; len(rest) > 1; rest = rest[:len(rest)-1] {
		value = object{rest[len(rest)-1]: value}
	}
	// As the first member it needs no comma after anything of the user's.
	outer, from := newline+indentAt(text, at.StartOffset), at.StartOffset+1
	added := outer + unit + quote(rest[0]) + ": " + formatJSON(value, outer+unit, unit)
	if len(members) > 0 {
		added += ","
	}
	line, _, _ := strings.Cut(text[from:], "\n")
	if trimmed := strings.TrimSpace(line); trimmed == "" || strings.HasPrefix(trimmed, "//") {
		from += len(strings.TrimSuffix(line, "\r"))
	} else if len(members) == 0 {
		added += outer
	}
	return text[:from] + added + text[from:]
}

func (jsonSyntax) unset(text string, path []string) string {
	at, index, _ := descend(text, path)
	if index < 0 {
		return text
	}
	members := membersOf(at)
	from, to := members[index].Name.StartOffset, members[index].Value.EndOffset
	commaOf := func(i int) int { return members[i].Value.EndOffset + len(members[i].Value.AfterExtra) }
	if comma := commaOf(index); text[comma] == ',' {
		return cutLine(text[:comma]+text[comma+1:], from, to)
	}
	if text = cutLine(text, from, to); index > 0 {
		return text[:commaOf(index-1)] + text[commaOf(index-1)+1:]
	}
	if after := strings.TrimLeft(text[at.StartOffset+1:], " \t\r\n"); after[0] == '}' {
		return text[:at.StartOffset+1] + after
	}
	return text
}

func indentAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// indentUnit returns how far the text indents its first member.
func indentUnit(text string) (unit string) {
	if root, _ := hujson.Parse(terminated(text)); len(membersOf(root)) > 0 {
		unit = indentAt(text, membersOf(root)[0].Name.StartOffset)
	}
	return cmp.Or(unit, "  ")
}

// formatJSON starts each further line with margin, which holds the line ending.
func formatJSON(value any, margin, unit string) string {
	o, ok := value.(object)
	if !ok || len(o) == 0 {
		return formatInline(value)
	}
	var lines []string
	for _, key := range fieldsOf(o) {
		lines = append(lines, margin+unit+quote(key)+": "+formatJSON(o[key], margin+unit, unit))
	}
	return "{" + strings.Join(lines, ",") + margin + "}"
}

// formatInline writes strings and lists of them as JSON and TOML both take them.
func formatInline(value any) string {
	list, ok := value.([]any)
	if !ok {
		return quote(value)
	}
	var items []string
	for _, item := range list {
		items = append(items, quote(item))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func quote(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// What cannot be encoded leaves a gap, which the check before a write finds.
	_ = encoder.Encode(value)
	return strings.TrimSpace(out.String())
}
