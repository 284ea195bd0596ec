package packages

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

const (
	answerWithin = 10 * time.Second
	maxSettings  = 1 << 20
)

// The variables that package managers, and those that pick their versions, are given.
var (
	passedNames = strings.Fields("HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT COMSPEC PROGRAMDATA PATHEXT XDG_CONFIG_HOME XDG_DATA_HOME " +
		"GOPROXY GOSUMDB GOENV CARGO_HOME MAVEN_HOME PYENV_ROOT PYENV_VERSION NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR " +
		"NPM_CONFIG_USERCONFIG NPM_CONFIG_GLOBALCONFIG NPM_CONFIG_PREFIX PIP_CONFIG_FILE")
	passedEndings = []string{"REGISTRY", "REGISTRY_SERVER", "_INDEX", "_INDEX_URL"}
)

// user is an environment without all that leads into a folder where a sandbox's files may be.
type user struct {
	env       []string
	untrusted []string
}

func newUser(env, untrusted []string) user {
	u := user{untrusted: untrusted}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch name = strings.ToUpper(name); {
		case name == "PATH":
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !u.owns(dir) })
			u.env = append(u.env, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
		case filepath.IsAbs(value) && !u.owns(value):
		case slices.Contains(passedNames, name), slices.ContainsFunc(passedEndings, func(end string) bool { return strings.HasSuffix(name, end) }):
			u.env = append(u.env, entry)
		}
	}
	return u
}

// owns reports whether a path is absolute, and neither lies in an untrusted folder nor leads into one.
func (u user) owns(path string) bool {
	resolved, _ := hostpath.Real(path)
	return filepath.IsAbs(path) && !slices.ContainsFunc([]string{path, resolved}, func(p string) bool {
		return slices.ContainsFunc(u.untrusted, func(dir string) bool {
			rel, err := filepath.Rel(dir, p)
			return dir != "" && err == nil && filepath.IsLocal(rel)
		})
	})
}

func (u user) get(name string) string {
	for _, entry := range u.env {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// values returns the words of the variables whose names start with one of some prefixes.
func (u user) values(prefixes ...string) (words []string) {
	for _, entry := range u.env {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) {
			_, value, _ := strings.Cut(entry, "=")
			words = append(words, strings.Fields(value)...)
		}
	}
	return words
}

// path joins names to a variable's folder, or else to a folder of the home.
func (u user) path(variable, inHome string, names ...string) string {
	dir := u.get(variable)
	if dir == "" {
		if dir = u.get("HOME"); dir == "" {
			dir = u.get("USERPROFILE")
		}
		dir = filepath.Join(dir, inHome)
	}
	return filepath.Join(dir, filepath.Join(names...))
}

func (u user) inConfig(names ...string) string { return u.path("XDG_CONFIG_HOME", ".config", names...) }

func (u user) read(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !u.owns(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSettings))
	return data
}

// program returns the first of that name on the PATH, or "".
func (u user) program(name string) string {
	for _, dir := range filepath.SplitList(u.get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && u.owns(path) {
			return path
		}
	}
	return ""
}

// ask returns what a program prints. It runs in the root folder, above which no settings can lie.
func (u user) ask(ctx context.Context, name string, args ...string) string {
	path := u.program(name)
	if path == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.WaitDelay = filepath.VolumeName(path)+string(filepath.Separator), time.Second
	// These keep it from fetching or logging anything.
	cmd.Env = append(slices.Clip(u.env), "GOTOOLCHAIN=local", "npm_config_update_notifier=false", "npm_config_logs_max=0", "MISE_OFFLINE=1", "COREPACK_ENABLE_NETWORK=0",
		"NoDefaultCurrentDirectoryInExePath=1")
	output, _ := cmd.Output()
	return string(output)
}
