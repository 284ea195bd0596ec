//go:build linux

// Package hostimage describes the host image as plain data: the machine's
// system folders, the toolchains that the user's PATH points at, the user's
// download caches, and a generated /etc. It mounts nothing and runs nothing.
package hostimage

import (
	"path"
	"slices"
	"strings"
)

// Vars names the variables that Find reads from Request.Env.
var Vars = append([]string{
	"PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
	"GOROOT", "GOPATH", "GOMODCACHE", "GOENV", "GOFLAGS", "GOPRIVATE", "GONOSUMDB", "GOSUMDB", "GOTOOLCHAIN", "GOPROXY", "GONOPROXY",
	"CARGO_HOME", "CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
	"PYENV_VERSION", "UV_PYTHON_INSTALL_DIR", "CONDA_PREFIX",
	"NPM_CONFIG_REGISTRY", "NPM_CONFIG_CACHE", "NPM_CONFIG_PREFIX", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_GLOBALCONFIG",
	"npm_config_registry", "npm_config_cache", "npm_config_prefix", "npm_config_userconfig", "npm_config_globalconfig",
	"JAVA_HOME", "MISE_DATA_DIR", "ASDF_DATA_DIR", "PIP_CONFIG_FILE",
}, addressVars...)

// Request says whose toolchains to find.
type Request struct {
	// Home is the user's home. The sandbox's own is mounted at this very path,
	// even if it is a symlink on the machine.
	Home string
	// Project may be "". Nothing in it is read, followed or bound.
	Project string
	// Env holds the user's values for Vars.
	Env map[string]string
}

// Image is what a sandbox sees of the machine.
type Image struct {
	// Binds are real paths to mount read-only at their own path. They are sorted,
	// and none lies in another. Most are folders; a lone program is a file.
	Binds []string
	// Links are symlinks to create. None lies in a bind or in another link.
	Links []Link
	// Hidden are the real paths of credential files beneath Binds, to be covered.
	Hidden []string
	// HiddenDirs are folders beneath Binds to be covered with an empty one, before
	// anything is mounted in them. Few machines have any.
	HiddenDirs []string
	// Caches become overlays, with the user's folder as the lower layer.
	Caches []Cache
	// Files are to be written into the sandbox's home if absent.
	Files []File
	// Env holds "K=V" pairs, PATH first.
	Env []string
	// OfflineEnv makes package managers fail at once instead of waiting for a
	// network. It shares no name with Env.
	OfflineEnv []string
	// OnlineEnv takes its place in a sandbox that has egress.
	OnlineEnv []string
	// Dropped lists the PATH entries whose programs the sandbox does not get.
	Dropped []string
}

// Link is a symlink at Path.
type Link struct{ Path, Target string }

// Cache is one of the user's download caches.
type Cache struct {
	Name   string // short, stable and safe as a file name
	Source string // the real path on the machine
	Path   string // in the sandbox, always beneath its home
}

// File is a generated file. In an Image its Path is absolute, beneath the home.
type File struct {
	Path    string
	Content []byte
}

// Find describes the host image for one user. What it cannot read or does not
// recognise is left out.
func Find(r Request) Image { return find(newDisk(""), r) }

// finder holds the state of one call of Find.
type finder struct {
	*disk
	img      Image
	vars     map[string]string
	home     string   // "" if the request names no usable one
	project  string   // likewise
	personal []string // real folders that are never bound, nor their ancestors
	path     []string // the sandbox's PATH
	goEnv    map[string]string
	secrets  []string        // files to hide if they turn out to lie beneath a bind
	seen     map[string]bool // toolchains that were already added
	mavens   []string        // the settings files of Maven installations
}

func find(d *disk, r Request) Image {
	f := &finder{disk: d, vars: r.Env, home: absolute(r.Home), project: absolute(r.Project), seen: map[string]bool{}}
	if f.home == "/" {
		f.home = ""
	}
	f.addSystem()
	f.markPersonal()
	if f.project != "" {
		d.fence(f.project)
	}
	f.readGoEnv()
	f.addPath()
	f.addRustup()
	f.addToolchainHomes()
	if f.home != "" {
		f.addGoSettings()
		f.addCargoSettings()
		f.addNpmSettings()
		f.addMavenSettings()
	}
	f.addOnlineSettings()
	f.addHidden()
	slices.Sort(f.img.Binds)
	f.pruneLinks()
	f.img.Env = slices.Insert(f.img.Env, 0, "PATH="+strings.Join(f.path, ":"))
	f.img.OfflineEnv = []string{
		"GOPROXY=off",
		"GONOPROXY=none", // or modules in GOPRIVATE would go around GOPROXY
		"CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false",
		"MAVEN_ARGS=--offline", "UV_OFFLINE=1", "MISE_OFFLINE=1",
	}
	return f.img
}

// setenv sets a variable unless it is set already: the first on PATH wins.
func (f *finder) setenv(name, value string) {
	if value == "" || strings.ContainsAny(value, "\x00\r\n") {
		return
	}
	prefix := name + "="
	if !slices.ContainsFunc(f.img.Env, func(kv string) bool { return strings.HasPrefix(kv, prefix) }) {
		f.img.Env = append(f.img.Env, prefix+value)
	}
}

// addFile adds a generated file by its path relative to the home.
func (f *finder) addFile(rel string, content []byte) {
	if f.home != "" {
		f.img.Files = append(f.img.Files, File{Path: f.inHome(rel), Content: content})
	}
}

// inHome returns a path beneath the home, or "" if there is no home.
func (f *finder) inHome(rel string) string { return join(f.home, rel) }

// place returns the path in a variable, or else the fallback.
func (f *finder) place(name, fallback string) string {
	if p := absolute(f.vars[name]); p != "" {
		return p
	}
	return fallback
}

func (f *finder) dataHome() string   { return f.place("XDG_DATA_HOME", f.inHome(".local/share")) }
func (f *finder) configHome() string { return f.place("XDG_CONFIG_HOME", f.inHome(".config")) }

// first reports whether this is the first call with key.
func (f *finder) first(key string) bool {
	if f.seen[key] {
		return false
	}
	f.seen[key] = true
	return true
}

// absolute cleans p, or returns "" if p is not a usable absolute path.
func absolute(p string) string {
	if !path.IsAbs(p) || len(p) > maxPath || strings.ContainsAny(p, "\x00\r\n") {
		return ""
	}
	return path.Clean(p)
}

// join appends a clean relative path. An unknown folder, "", stays unknown.
func join(dir, rel string) string {
	switch dir {
	case "":
		return ""
	case "/":
		return dir + rel
	}
	return dir + "/" + rel
}

// within reports whether p is dir or lies beneath it. Nothing is within "".
func within(p, dir string) bool {
	return dir != "" && strings.HasPrefix(p, dir) && (len(p) == len(dir) || dir == "/" || p[len(dir)] == '/')
}

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(p, dir) })
}
