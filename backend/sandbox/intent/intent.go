// Package intent finds the command that tests, builds, formats, lints or times a folder's code.
package intent

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// Folder is one of a draft.
type Folder struct {
	// Names are those of its entries.
	Names []string
	// Read returns a file of it, or "".
	Read func(name string) string
	// Up leads to it from where the command will run: "", "../" and so on.
	Up string
}

// has takes patterns of [path.Match].
func (f Folder) has(patterns ...string) bool {
	return slices.ContainsFunc(f.Names, func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}

// Node comes late, since projects in every language keep a package.json for their web pages.
var toolchains = []func(Folder) map[string]string{golang, rust, python, maven, gradle, node, loosePython}

// Detect returns a shell line, or "".
func Detect(intent string, f Folder) string {
	for _, toolchain := range toolchains {
		if line := toolchain(f)[intent]; line != "" {
			return line
		}
	}
	return ""
}

func golang(f Folder) map[string]string {
	if !f.has("go.mod", "go.work") {
		return nil
	}
	all := "./..."
	if !f.has("go.mod") && f.Up == "" {
		// A workspace's root is in no module.
		all = "$(go list -m -f '{{.Dir}}/...')"
	}
	return map[string]string{
		"test": "go test " + all, "build": "go build " + all, "format": "go fmt " + all, "lint": "go vet " + all, "bench": "go test -run '^$' -bench . " + all,
	}
}

func rust(f Folder) map[string]string {
	if !f.has("Cargo.toml") {
		return nil
	}
	return map[string]string{"test": "cargo test", "build": "cargo build", "format": "cargo fmt", "lint": "cargo clippy", "bench": "cargo bench"}
}

func python(f Folder) map[string]string {
	if !f.has("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "pytest.ini", "tox.ini") {
		return nil
	}
	program, ruff := interpreter(f), "ruff"
	if program != "python3" {
		ruff = `PATH="` + path.Dir(program) + `:$PATH" ruff`
	}
	lines := map[string]string{"test": pythonTests(f), "format": ruff + " format .", "lint": ruff + " check ."}
	if f.has("pyproject.toml", "setup.py") {
		lines["build"] = strings.TrimSpace(program + " -m build " + f.Up)
	}
	return lines
}

func loosePython(f Folder) map[string]string {
	if !f.has("test*.py", "*_test.py") && (!f.has("*.py") || !f.has("tests")) {
		return nil
	}
	return map[string]string{"test": pythonTests(f)}
}

func interpreter(f Folder) string {
	for _, venv := range []string{".venv", "venv"} {
		if f.has(venv) {
			return f.Up + venv + "/bin/python"
		}
	}
	return "python3"
}

func pythonTests(f Folder) string {
	program, where := interpreter(f), ""
	switch {
	case f.Up != "" || f.has("test*.py"):
	case f.has("*_test.py"):
		where = " -p '*_test.py'"
	case f.has("tests"):
		where = " -s tests"
	}
	return "if " + program + " -m pytest --version >/dev/null 2>&1; then " + program + " -m pytest; else " + program + " -m unittest discover" + where + "; fi"
}

// there moves to the folder, since Java's tools do not look above their own.
func (f Folder) there(program string) string {
	if f.Up == "" {
		return program
	}
	return "cd " + f.Up + " && " + program
}

func maven(f Folder) map[string]string {
	if !f.has("pom.xml") {
		return nil
	}
	program := f.there("mvn -B")
	if f.has("mvnw") {
		program = f.there("sh mvnw -B")
	}
	lines, pom := map[string]string{"test": program + " test", "build": program + " -DskipTests package"}, f.Read("pom.xml")
	if strings.Contains(pom, "spotless") {
		lines["format"] = program + " spotless:apply"
	}
	if strings.Contains(pom, "checkstyle") {
		lines["lint"] = program + " checkstyle:check"
	}
	return lines
}

func gradle(f Folder) map[string]string {
	if !f.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		return nil
	}
	program := f.there("gradle")
	if f.has("gradlew") {
		program = f.there("sh gradlew")
	}
	lines := map[string]string{"test": program + " test", "build": program + " assemble", "lint": program + " check -x test"}
	script := f.Read("build.gradle") + f.Read("build.gradle.kts")
	if strings.Contains(script, "spotless") {
		lines["format"] = program + " spotlessApply"
	}
	if strings.Contains(script, "jmh") {
		lines["bench"] = program + " jmh"
	}
	return lines
}

func node(f Folder) map[string]string {
	if !f.has("package.json") {
		return nil
	}
	var manifest struct{ Scripts map[string]any }
	if json.Unmarshal([]byte(strings.TrimPrefix(f.Read("package.json"), "\ufeff")), &manifest) != nil {
		// npm says what is wrong with it.
		return map[string]string{"test": "npm run test", "build": "npm run build"}
	}
	program := "npm"
	switch {
	case f.has("pnpm-lock.yaml"):
		program = "pnpm"
	case f.has("yarn.lock"):
		program = "yarn"
	case f.has("bun.lock", "bun.lockb"):
		program = "bun"
	}
	lines := map[string]string{}
	// Of two names for an intent, the later wins.
	for _, pair := range [][2]string{{"test", "test"}, {"build", "build"}, {"format", "fmt"}, {"format", "format"}, {"lint", "lint"}, {"bench", "benchmark"}, {"bench", "bench"}} {
		if script, _ := manifest.Scripts[pair[1]].(string); script != "" && !strings.Contains(script, "no test specified") {
			lines[pair[0]] = program + " run " + pair[1]
		}
	}
	return lines
}
