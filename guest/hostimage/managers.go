//go:build linux

package hostimage

import (
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// addPyenv takes any of the folders that pyenv and its plugins put on PATH.
func (f *finder) addPyenv(entry, dir string) bool {
	root := path.Dir(dir)
	if group := path.Dir(root); path.Base(group) == "plugins" || path.Base(group) == "versions" {
		root = path.Dir(group)
	}
	// A packaged pyenv keeps its program elsewhere, and only its data in the root.
	known := f.has(root, "libexec/pyenv") ||
		f.has(root, "versions") && strings.Contains(f.text(root+"/shims/python"), "PYENV_ROOT=")
	if !known || !f.bind(root) {
		return false
	}
	// The shims spell the root as the user does.
	if named, ok := strings.CutSuffix(entry, dir[len(root):]); ok {
		f.reach(named)
	}
	if f.first("pyenv " + root) {
		f.hideInClone(root)
		f.each(root+"/versions", f.hideInPython)
		if f.has(root, "versions") {
			f.setenv("PYENV_ROOT", root)
			f.setenv("PYENV_VERSION", f.vars["PYENV_VERSION"])
		}
	}
	return true
}

func (f *finder) addVolta(root string) bool {
	if !f.has(root, "tools/image", "tools/inventory") || !f.bind(root) {
		return false
	}
	f.hide(root, "hooks.json")
	f.each(root+"/tools/image/node", f.hideInNode)
	f.setenv("VOLTA_HOME", root)
	return true
}

// addMise takes mise's shims or an activated tool. The data folder itself stays
// the sandbox's own, because mise writes there whenever it starts.
func (f *finder) addMise(dir string) bool {
	data := f.place("MISE_DATA_DIR", join(f.dataHome(), "mise"))
	installs, shims := f.folder(join(data, "installs")), f.folder(join(data, "shims"))
	if dir != shims && !within(dir, installs) || !f.bind(join(data, "installs")) {
		return false
	}
	if f.first("mise") {
		f.hideInInstalls(installs)
	}
	if dir != shims {
		return true
	}
	f.bind(data + "/shims")
	f.bind(data + "/plugins")
	// Every shim is a link to mise itself.
	for _, name := range f.list(shims) {
		if program := f.file(shims + "/" + name); path.Base(program) == "mise" {
			f.bind(program)
			f.reach(shims + "/" + name)
			break
		}
	}
	f.setenv("MISE_DATA_DIR", data)
	// The user's record of trusted projects is absent, and the sandbox is the wall.
	f.setenv("MISE_TRUSTED_CONFIG_PATHS", f.project)
	f.addMiseVersions()
	f.addToolVersions()
	return true
}

// addMiseVersions carries over the default versions, but neither the tools'
// options nor the [env] table, where people keep keys.
func (f *finder) addMiseVersions() {
	var config struct {
		Tools map[string]any `toml:"tools"`
	}
	if !decodeTOML(f.text(join(f.configHome(), "mise/config.toml")), &config) {
		return
	}
	tools := map[string][]string{}
	for name, value := range config.Tools {
		values, ok := value.([]any)
		if !ok {
			values = []any{value}
		}
		for _, v := range values {
			if options, ok := v.(map[string]any); ok {
				v = options["version"]
			}
			if version, ok := v.(string); ok && !holdsCredentials(name+" "+version) {
				tools[name] = append(tools[name], version)
			}
		}
	}
	if content, err := toml.Marshal(map[string]any{"tools": tools}); err == nil && len(tools) > 0 {
		f.addFile(".config/mise/config.toml", content)
	}
}

func (f *finder) addAsdf(dir string) bool {
	data := f.place("ASDF_DATA_DIR", f.inHome(".asdf"))
	root := f.folder(data)
	if !within(dir, root) || !f.has(root, "installs", "plugins", "shims") || !f.bind(data) {
		return false
	}
	if f.first("asdf") {
		f.hideInClone(root)
		f.each(root+"/plugins", f.hideInClone)
		f.hideInInstalls(root + "/installs")
		f.setenv("ASDF_DATA_DIR", f.reach(data))
		f.addToolVersions()
	}
	return true
}

// addToolVersions carries over the default versions of asdf and mise.
func (f *finder) addToolVersions() {
	var content []byte
	for line := range strings.Lines(f.text(f.inHome(".tool-versions"))) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" && !holdsCredentials(line) {
			content = append(content, line+"\n"...)
		}
	}
	if content != nil && f.first(".tool-versions") {
		f.addFile(".tool-versions", content)
	}
}

func (f *finder) uvPythons() string {
	return f.place("UV_PYTHON_INSTALL_DIR", join(f.dataHome(), "uv/python"))
}

func (f *finder) addUvPython(prefix string) bool {
	return path.Dir(prefix) == f.folder(f.uvPythons()) && f.addUvPythons()
}

// addUvPythons binds all of uv's Pythons, since a project's virtualenv may link
// to any of them.
func (f *finder) addUvPythons() bool {
	dir := f.uvPythons()
	if !f.has(dir, ".lock") || !f.bind(dir) {
		return false
	}
	if f.first("uv") {
		f.each(dir, f.hideInPython)
		f.setenv("UV_PYTHON_INSTALL_DIR", f.reach(dir))
	}
	return true
}
