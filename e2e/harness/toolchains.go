//go:build linux

package harness

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// WithToolchains adds the caller's PATH, and the variables that its toolchains
// need. A user whom the tests created gets only the folders that anyone can reach.
func WithToolchains() Option {
	return func(w *World) {
		dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !w.reaches(dir) })
		w.Setenv("PATH", strings.Join(slices.Concat([]string{w.Bin}, dirs, []string{SystemPath}), ":"))
		w.offer("GOROOT", os.Getenv("GOROOT"))
		w.offer("JAVA_HOME", os.Getenv("JAVA_HOME"))
		w.offer("RUSTUP_HOME", callersFolder("RUSTUP_HOME", ".rustup"))
		w.offer("PYENV_ROOT", callersFolder("PYENV_ROOT", ".pyenv"))
		w.Setenv("GOTOOLCHAIN", "local")
	}
}

// CopyGoModules gives the user a module cache of their own, as if they had
// downloaded what some of Draftbox's packages and their tests need.
func (w *World) CopyGoModules(packages ...string) {
	w.t.Helper()
	source, err := output(exec.Command("go", "env", "GOMODCACHE"))
	w.check(err)
	list, err := output(exec.Command("go", append([]string{"list", "-deps", "-test", "-f", "{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}"}, packages...)...))
	w.check(err)
	cache := w.Mkdir(filepath.Join(w.Home, "go/pkg/mod"))
	w.Setenv("GOMODCACHE", cache)
	for dir := range strings.SplitSeq(list, "\n") {
		name, cached := strings.CutPrefix(dir, source+"/")
		if !cached || w.Exists(filepath.Join(cache, name)) {
			continue
		}
		w.Copy(dir, filepath.Join(cache, name))
		path, version, _ := strings.Cut(name, "@")
		for _, extension := range []string{".info", ".mod", ".zip", ".ziphash"} {
			file := filepath.Join("cache/download", path, "@v", version+extension)
			if content, err := os.ReadFile(filepath.Join(source, file)); err == nil {
				w.Write(filepath.Join(cache, file), string(content))
			}
		}
	}
}

// CopyCompiledStd makes dir a Go build cache that holds what some packages and
// their tests need of the standard library, and nothing else. It returns the GOFLAGS with which that is found.
func (w *World) CopyCompiledStd(dir string, packages ...string) (flags string) {
	w.t.Helper()
	ask := func(args ...string) string {
		cmd := exec.Command("go", args...)
		// The user's go will find a C compiler.
		cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
		answer, err := output(cmd)
		w.check(err)
		return answer
	}
	cache := ask("env", "GOCACHE")
	std := strings.Fields(ask(append([]string{"list", "-deps", "-test", "-f", "{{if .Standard}}{{.ImportPath}}{{end}}"}, packages...)...))
	for line := range strings.Lines(ask(append([]string{"list", "-export", "-f", "{{if .Export}}{{.BuildID}} {{.Export}}{{end}}"}, std...)...)) {
		// A build id starts as the name of the entry that leads to the compiled file.
		id, compiled, _ := strings.Cut(strings.TrimSpace(line), " ")
		id, _, _ = strings.Cut(id, "/")
		start, err := base64.RawURLEncoding.DecodeString(id)
		w.check(err)
		entries, _ := filepath.Glob(filepath.Join(cache, hex.EncodeToString(start[:1]), hex.EncodeToString(start)+"*-a"))
		for _, file := range append(entries, compiled) {
			w.Write(filepath.Join(dir, strings.TrimPrefix(file, cache)), readOrEmpty(file))
		}
	}
	return ask("env", "GOFLAGS")
}

func callersFolder(variable, inHome string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), inHome))
}

func (w *World) offer(variable, dir string) {
	if w.reaches(dir) {
		w.Setenv(variable, dir)
	}
}

func (w *World) reaches(dir string) bool {
	_, err := os.Stat(dir)
	return err == nil && filepath.IsAbs(dir) && (w.UID == os.Geteuid() || public(dir))
}
