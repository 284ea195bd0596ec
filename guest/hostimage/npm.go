//go:build linux

package hostimage

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// addNpmSettings carries over the registries, since npm's cache is keyed by
// address. Those from files go into a file, so that a project's own .npmrc still
// overrides them.
func (f *finder) addNpmSettings() {
	user := f.readNpmrc(cmp.Or(f.expandHome(f.npmVar("userconfig")), f.inHome(".npmrc")))
	config := map[string]string{}
	for _, file := range f.globalNpmrcs(user) {
		maps.Copy(config, f.readNpmrc(file))
	}
	maps.Copy(config, user)

	cache := cmp.Or(f.expandHome(cmp.Or(f.npmVar("cache"), config["cache"])), f.inHome(".npm"))
	f.addCache("npm", cache+"/_cacache", f.inHome(".npm/_cacache"))
	f.setenv("npm_config_registry", publicURL(f.npmVar("registry")))

	// Node's own prefix is read-only, so "npm install -g" needs another.
	content := "prefix=${HOME}/.local\n"
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if key == "registry" || isScopedRegistry(key) {
			if address := publicURL(config[key]); address != "" {
				content += key + "=" + address + "\n"
			}
		}
	}
	f.addFile(".npmrc", []byte(content))
}

func isScopedRegistry(key string) bool {
	scope, ok := strings.CutSuffix(key, ":registry")
	return ok && strings.HasPrefix(scope, "@") && !strings.ContainsAny(scope, ":/ \t\r")
}

func (f *finder) npmVar(key string) string {
	name := "npm_config_" + key
	return cmp.Or(f.vars[name], f.vars[strings.ToUpper(name)])
}

// globalNpmrcs returns the files beneath the user's own, weakest first.
func (f *finder) globalNpmrcs(user map[string]string) []string {
	if file := f.expandHome(cmp.Or(f.npmVar("globalconfig"), user["globalconfig"])); file != "" {
		f.hide(path.Dir(file), path.Base(file))
		return []string{file}
	}
	prefix := f.expandHome(cmp.Or(f.npmVar("prefix"), user["prefix"]))
	node := f.which("node")
	if prefix == "" && node != "" {
		prefix = path.Dir(path.Dir(node))
	}
	if node == "/usr/bin/node" {
		// Distributions move the file to /etc.
		return []string{"/etc/npmrc", join(prefix, "etc/npmrc")}
	}
	return []string{join(prefix, "etc/npmrc")}
}

func (f *finder) readNpmrc(file string) map[string]string {
	config := map[string]string{}
	// What follows a section's heading is not a setting of npm's.
	text, _, _ := strings.Cut("\n"+f.text(file), "\n[")
	assignments(text, func(name, value string) { config[iniValue(name)] = iniValue(value) })
	return config
}

// iniValue removes quotes, or else a trailing comment.
func iniValue(s string) string {
	if len(s) >= 2 && s[0] == '\'' && s[len(s)-1] == '\'' {
		return s[1 : len(s)-1]
	}
	if unquoted, err := strconv.Unquote(s); err == nil {
		return unquoted
	}
	end := strings.IndexAny(s, ";#")
	if end < 0 {
		return s
	}
	// The mark may sit in a password, whose start would then pass for a host.
	if word, _, _ := strings.Cut(s[end:], " "); strings.Contains(word, "@") {
		return ""
	}
	return strings.TrimSpace(s[:end])
}
