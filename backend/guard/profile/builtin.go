package profile

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"sync"
)

//go:embed builtin/*.yaml
var builtInFiles embed.FS

// builtInNames is in the order of listing. Each follows the one that it extends.
var builtInNames = []string{"strict", Default, "dev", "python-dev", "node-dev", "go-dev", "rust-dev", "java-dev"}

var builtInAliases = map[string]string{"restrictive": "strict", "permissive": "dev"}

// builtIns panics on a bad file: that is a fault of the build, which any test finds.
var builtIns = sync.OnceValue(func() map[string]Profile {
	all := map[string]Profile{}
	for _, name := range builtInNames {
		path := "builtin/" + name + ".yaml"
		data, err := builtInFiles.ReadFile(path)
		if err != nil {
			panic(err)
		}
		d := parseDocument(path, data)
		if err := invalid(d); err != nil {
			panic(err)
		}
		base := all[d.extends].Clone()
		if d.extends == "" {
			base.Commands = &Commands{Cautious: true}
		}
		p := d.extend(base)
		p.Name, p.Source = name, BuiltIn
		all[name] = p
	}
	return all
})

// IsBuiltIn reports whether a built-in profile has exactly that name.
func IsBuiltIn(name string) bool { return slices.Contains(builtInNames, name) }

// builtIn returns a copy of the built-in profile with that name or alias.
func builtIn(name string) (Profile, bool) {
	name = strings.ToLower(name)
	p, ok := builtIns()[cmp.Or(builtInAliases[name], name)]
	return p.Clone(), ok
}
