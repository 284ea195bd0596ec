//go:build linux

package hostimage

import (
	"slices"
	"strings"
)

// goFlags are the flags of GOFLAGS that are carried over. Others, such as
// -ldflags, may hold keys or name programs that the sandbox lacks.
var goFlags = []string{"mod", "modcacherw", "modfile", "tags", "trimpath", "buildvcs", "race"}

// readGoEnv reads the file that "go env -w" writes.
func (f *finder) readGoEnv() {
	f.goEnv = map[string]string{}
	if f.vars["GOENV"] != "off" {
		file := f.place("GOENV", join(f.configHome(), "go/env"))
		assignments(f.text(file), func(name, value string) { f.goEnv[name] = value })
	}
}

func (f *finder) goSetting(name string) string {
	if value := f.vars[name]; value != "" {
		return value
	}
	return f.goEnv[name]
}

// goPaths returns the entries of GOPATH, and always at least one.
func (f *finder) goPaths() []string {
	var dirs []string
	for dir := range strings.SplitSeq(f.goSetting("GOPATH"), ":") {
		if dir = absolute(dir); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	if dirs == nil {
		return []string{f.inHome("go")}
	}
	return dirs
}

// addGo takes a GOROOT, or the programs of a GOPATH.
func (f *finder) addGo(prefix string) bool {
	for _, dir := range f.goPaths() {
		if f.folder(dir) == prefix && f.bind(dir+"/bin") {
			f.setenv("GOBIN", f.inHome(".local/bin")) // "go install" needs a folder it can write
			return true
		}
	}
	return f.addGoRoot(prefix)
}

func (f *finder) addGoRoot(root string) bool {
	return f.has(root, "pkg/tool", "src/runtime", "bin/go") && f.bind(root)
}

func (f *finder) addGoSettings() {
	// Only the home and the draft can be written, so other places become the defaults.
	paths := f.goPaths()
	source := absolute(f.goSetting("GOMODCACHE"))
	if source == "" {
		source = paths[0] + "/pkg/mod"
	}
	cache := source
	if !f.writable(cache) {
		cache = f.inHome("go/pkg/mod")
	}
	if f.has(source, "cache/download") {
		f.addCache("go", source, cache)
	}
	f.setenv("GOMODCACHE", cache)
	f.setenv("GOPATH", strings.Join(slices.DeleteFunc(paths, func(dir string) bool { return !f.writable(dir) }), ":"))

	flags := slices.DeleteFunc(strings.Fields(f.goSetting("GOFLAGS")), func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return !strings.HasPrefix(flag, "-") || !slices.Contains(goFlags, name) || strings.ContainsAny(flag, `"'`)
	})
	f.setenv("GOFLAGS", strings.Join(flags, " "))
	for _, name := range []string{"GOPRIVATE", "GONOSUMDB", "GOTOOLCHAIN"} {
		if value := f.goSetting(name); !strings.Contains(value, "@") {
			f.setenv(name, value)
		}
	}
	database, address, _ := strings.Cut(f.goSetting("GOSUMDB"), " ")
	f.setenv("GOSUMDB", strings.TrimSpace(database+" "+publicURL(address)))
}

// writable reports whether the sandbox can write at p.
func (f *finder) writable(p string) bool {
	return within(p, f.project) || within(p, f.home) && p != f.home && !f.bound(f.resolve(p))
}
