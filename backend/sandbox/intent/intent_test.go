package intent

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	type files = map[string]string
	for _, c := range []struct {
		intent, up string
		files      files
		end        string
	}{
		{"test", "", files{"go.mod": "", "package.json": `{"scripts": {"test": "x"}}`}, "go test ./..."},
		{"bench", "../", files{"go.mod": ""}, "go test -run '^$' -bench . ./..."},
		{"build", "", files{"go.work": ""}, "go build $(go list -m -f '{{.Dir}}/...')"},
		{"lint", "", files{"Cargo.toml": ""}, "cargo clippy"},
		{"test", "", files{"pyproject.toml": "", "tests": ""}, "python3 -m unittest discover -s tests; fi"},
		{"build", "../", files{"setup.py": "", ".venv": ""}, "../.venv/bin/python -m build ../"},
		{"test", "", files{"calc_test.py": ""}, "discover -p '*_test.py'; fi"},
		{"build", "", files{"requirements.txt": "", "package.json": `{"scripts": {"build": "x"}}`}, "npm run build"},
		{"format", "", files{"package.json": "\ufeff" + `{"scripts": {"fmt": "x"}}` + "\r\n", "yarn.lock": ""}, "yarn run fmt"},
		{"test", "", files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{"test", "../", files{"pom.xml": "", "mvnw": ""}, "cd ../ && sh mvnw -B test"},
		{"format", "", files{"pom.xml": ""}, ""},
		{"format", "", files{"build.gradle.kts": `id("com.diffplug.spotless")`}, "gradle spotlessApply"},
		{"test", "", files{"README.md": ""}, ""},
	} {
		got := Detect(c.intent, Folder{Names: slices.Collect(maps.Keys(c.files)), Read: func(name string) string { return c.files[name] }, Up: c.up})
		if !strings.HasSuffix(got, c.end) || (got == "") != (c.end == "") {
			t.Errorf("%s of %v is %q, which should end in %q", c.intent, c.files, got, c.end)
		}
	}
}
