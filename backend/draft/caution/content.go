package caution

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxRead is the largest file that is looked into. A larger one is flagged unread.
const maxRead = 256 << 10

func (c Change) read(after bool) (content []byte, ok bool) {
	e := c.Before
	if after {
		e = c.After
	}
	if c.Read == nil || e.Size > maxRead {
		return nil, false
	}
	content, err := c.Read(after)
	return bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")), err == nil
}

// document is a parsed file, whose shape is its author's to choose.
type document = map[string]any

// parse returns both sides, of which the first is empty for a new file.
func (c Change) parse(unmarshal func([]byte, any) error) (before, after document, ok bool) {
	if content, ok := c.read(true); !ok || unmarshal(content, &after) != nil {
		return nil, nil, false
	}
	if c.Before.Kind == tree.File {
		if content, ok := c.read(false); !ok || unmarshal(content, &before) != nil {
			return nil, nil, false
		}
	}
	return before, after, true
}

// differ compares the values at dotted keys.
func differ(before, after document, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		a, b := before, after
		names := strings.Split(key, ".")
		for _, name := range names[:len(names)-1] {
			a, _ = a[name].(document)
			b, _ = b[name].(document)
		}
		return !reflect.DeepEqual(a[names[len(names)-1]], b[names[len(names)-1]])
	})
}

func keysChanged(unmarshal func([]byte, any) error, keys []string) func(Change) bool {
	return func(c Change) bool {
		before, after, ok := c.parse(unmarshal)
		return !ok || differ(before, after, keys...)
	}
}

func jsonChanged(keys ...string) func(Change) bool { return keysChanged(json.Unmarshal, keys) }
func tomlChanged(keys ...string) func(Change) bool { return keysChanged(toml.Unmarshal, keys) }

func packageChanged(c Change) bool {
	before, after, ok := c.parse(json.Unmarshal)
	return !ok || !maps.Equal(sources(before), sources(after)) || differ(before, after,
		"scripts", "gypfile", "packageManager", "pnpm", "trustedDependencies", "dependenciesMeta", "overrides", "resolutions",
		"husky", "simple-git-hooks", "lint-staged", "wireit")
}

// sources returns the dependencies that are not the registry's package of their name.
func sources(manifest document) map[string]string {
	found := map[string]string{}
	for _, key := range []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"} {
		list, _ := manifest[key].(document)
		for name, value := range list {
			spec, _ := value.(string)
			if strings.ContainsAny(spec, ":/") && !strings.HasPrefix(spec, "workspace:") && !strings.HasPrefix(spec, "catalog:") {
				found[key+" "+name] = spec
			}
		}
	}
	return found
}

// gitSection finds the sections of git's config that can name a program.
var gitSection = regexp.MustCompile(`(?i)\[(core|alias|include|includeif|pager|diff|merge|filter|remote|credential|gpg|hook|sequence|submodule|uploadpack)[\s.\]]`)

func isGitConfig(c Change) bool {
	content, ok := c.read(true)
	return !ok || gitSection.Match(content)
}
