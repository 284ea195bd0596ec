package preset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a settings file, which a sandbox may have written.
const (
	maxDepth = 200
	// maxBrackets and maxTOML bound a parser's stack and time, whatever comments and quotes hide from [checkNesting].
	maxBrackets = 100_000
	maxTOML     = 256 << 10
	maxSpread   = 16 << 20
)

type object = map[string]any

// readFile reads nothing but a regular file, since a FIFO would block.
func readFile(name string, limit int64) ([]byte, error) {
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("it is over %d KiB", limit>>10)
	}
	return content, err
}

// plainText returns UTF-8 with no byte-order mark and no CRLF.
func plainText(text []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// checkNesting protects parsers that recurse with no limit of their own.
func checkNesting(text []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"' || b == '\n':
			quoted = b == '"' && !quoted
		case quoted:
		case b == '[' || b == '{':
			if depth++; depth > maxDepth {
				return fmt.Errorf("it is nested over %d deep", maxDepth)
			}
		case b == ']' || b == '}':
			depth = max(depth-1, 0)
		}
	}
	return nil
}

// parseSettings reads TOML, or JSON with comments. Its errors quote nothing, since the text may hold a key.
func parseSettings(name string, text []byte) (object, error) {
	root := object{}
	if text = plainText(text); len(bytes.TrimSpace(text)) == 0 {
		return root, nil
	}
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("it has over %d brackets", maxBrackets)
	}
	if path.Ext(name) == ".toml" {
		if len(text) > maxTOML {
			return nil, fmt.Errorf("it is over %d KiB", maxTOML>>10)
		}
		if toml.Unmarshal(text, &root) != nil {
			return nil, errors.New("it is not valid TOML")
		}
		return root, nil
	}
	plain, err := hujson.Standardize(append(text, '\n'))
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	if err != nil || decoder.Decode(&root) != nil || root == nil {
		return nil, errors.New("it is not a valid JSON object")
	}
	return root, nil
}

// spread bounds what formatting adds to a value, which is its path or an indent on each line.
func spread(value any, prefix int64) int64 {
	total := prefix
	switch value := value.(type) {
	case object:
		for name, inner := range value {
			total += spread(inner, prefix+int64(len(name))+2)
		}
	case []any:
		for _, inner := range value {
			total += spread(inner, prefix+2)
		}
	}
	return total
}

func formatSettings(name string, root object) ([]byte, error) {
	if path.Ext(name) == ".toml" {
		return toml.Marshal(root)
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// pick copies what a path of keys names, unless something in it looks like a key.
func pick(to, from object, keys []string) {
	for name, value := range from {
		if keys[0] != "*" && keys[0] != name {
			continue
		}
		if len(keys) == 1 {
			if text, err := json.Marshal(value); err == nil && !holdsKey(text) {
				to[name] = value
			}
		} else if inner, ok := value.(object); ok {
			picked := child(to, name)
			if pick(picked, inner, keys[1:]); len(picked) == 0 {
				delete(to, name)
			}
		}
	}
}

// child returns the object at a name, which it puts in place of anything else.
func child(parent object, name string) object {
	inner, ok := parent[name].(object)
	if !ok {
		inner = object{}
		parent[name] = inner
	}
	return inner
}

// merge lays set over root, with variables filled in.
func merge(root, set object, vars *strings.Replacer) {
	for name, value := range set {
		if inner, ok := value.(object); ok {
			merge(child(root, vars.Replace(name)), inner, vars)
		} else {
			root[vars.Replace(name)] = expand(value, vars)
		}
	}
}

func expand(value any, vars *strings.Replacer) any {
	switch value := value.(type) {
	case string:
		return vars.Replace(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = expand(item, vars)
		}
		return list
	}
	return value
}
