package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	encoding "golang.org/x/text/encoding/unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestExamples(t *testing.T) {
	dir, err := filepath.Abs("testdata")
	check(t, err)
	for _, want := range []Profile{{
		Name: "report-job", CPU: 1, Memory: 256 << 20, Net: "none", Seccomp: "minimal", Lifetime: 300 * time.Second,
		Mounts:   []Mount{{filepath.Join(dir, "src"), "/workspace/src", false}, {filepath.Join(dir, "out"), "/workspace/out", true}},
		Commands: &Commands{Cautious: true},
		Env:      []string{"PYTHONUNBUFFERED=1"}, Entrypoint: []string{"/usr/bin/python3", "/workspace/src/main.py"},
	}, {
		Name: "locked", Net: "none", ReadOnly: true, Seccomp: "minimal",
		Hide: []string{".env*", "secrets/**"}, Allow: []string{"*.example.com:443"},
		Commands: &Commands{Allow: []string{"git status", "git diff", "grep"}, Ask: []string{"git push"}, Deny: []string{"shutdown"}, Default: "ask", Cautious: true},
		Intents:  map[string]string{"test": "go test ./...", "lint": "go vet ./..."},
	}} {
		want.Source = filepath.Join(dir, want.Name+".yaml")
		got, err := Library{}.File(filepath.Join("testdata", want.Name+".yaml"))
		check(t, err)
		equal(t, got, want)
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	utf16 := func(order encoding.Endianness, bom encoding.BOMPolicy) func(string) string {
		return func(s string) string {
			out, err := encoding.UTF16(order, bom).NewEncoder().String(crlf(s))
			check(t, err)
			return out
		}
	}
	forms := map[string]func(string) string{
		"CRLF":             crlf,
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"blank lines":      func(s string) string { return "\n\n" + strings.ReplaceAll(s, "\n", "\n\n  \n\t\n") },
		"trailing space":   func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
		"no last newline":  strings.TrimSpace,
		"document markers": func(s string) string { return "%YAML 1.2\n# top\n---\n" + s + "...\n" },
		"UTF-16LE":         utf16(encoding.LittleEndian, encoding.UseBOM),
		"UTF-16BE":         utf16(encoding.BigEndian, encoding.UseBOM),
		"bare UTF-16LE":    utf16(encoding.LittleEndian, encoding.IgnoreBOM),
		"bare UTF-16BE":    utf16(encoding.BigEndian, encoding.IgnoreBOM),
	}
	for _, name := range []string{"report-job.yaml", "locked.yaml"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		check(t, err)
		dir, text := t.TempDir(), string(data)+"description: café\n"
		want, err := Library{}.File(write(t, dir, name, text))
		check(t, err)
		for form, save := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				got, err := Library{}.File(write(t, dir, name, save(text)))
				check(t, err)
				equal(t, got, want)
			})
		}
	}
	_, err := load(t, forms["UTF-16LE"]("# one\n\nmem: 1\n"))
	wantError(t, err, api.CodeInvalidProfile, "p.yaml:3: ")
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for _, same := range [][]string{
		{"", "# nothing\n", "---\n", "{}", "extends: Standard", "hide:\nmounts:\nenv:\ncaps:\ncommands:\nintents:\nsecurity:", "commands: {deny: []}", "seccomp: python"},
		{"mem: 512m", "memory: 0.5g", "MEM: '512 MB'", `{"mem": "512MiB"}`, "{\n\t\"mem\": \"512m\"\n}"},
		{"net: public", "Net: PUBLIC", "security: {network: allow-egress}", "net: public\nsecurity: {network: allow-egress}"},
		{"env: [A=1.10, B, C=true, D=, E=010]", "env: {A: 1.10, B: , C: true, D: '', E: 010}", "env:\n  A: 1.10\n  B:\n  C: true\n  D: \"\"\n  E: 010"},
		{"hide: [a]", "hide:\n- a\n- a", "name: &n a\nhide: [*n]"},
		{"mounts: ['/a:/b:rw']", "mounts:\n  - host: /a\n    guest: /b/\n    mode: rw", "mounts:\n- /a:/b:rw"},
		{"intents: {test: make test}", "intents:\n  test: |\n    make test\n"},
		{"commands: {deny: [git push]}", "commands: {deny: [' git   push']}", "commands: {deny: [{Command: git push}]}"},
	} {
		want := mustLoad(t, same[0])
		for _, text := range same[1:] {
			t.Run(text, func(t *testing.T) {
				got := mustLoad(t, text)
				got.Name, got.Source = want.Name, want.Source
				equal(t, got, want)
			})
		}
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"cpu: 1\nmemroy: 1g":               `:2: unknown key "memroy"; did you mean "mem"`,
		"network: none":                    `:1: unknown key "network"; did you mean "net"`,
		"commands:\n  # why\n  dney: [rm]": `:3: unknown key "commands.dney"; did you mean "deny"`,
		"intents: {tset: x}":               `did you mean "test"`,
		"intents: {test: ''}":              ":1: intents.test: the command is empty",
		"\nmem: 256":                       `:2: mem: the size "256" has no unit; did you mean "256m"`,
		"mem: 1m":                          "at least 8m",
		"disk: 1k":                         "at least 1m",
		"pids: 0":                          ":1: pids:",
		"pids: 1.5":                        ":1: pids:",
		"cpu: .nan":                        ":1: cpu:",
		"net:\ncpu: 1":                     ":1: net takes a single value",
		"net: [none]":                      "but has a list",
		"hide: {a: b}":                     "hide takes a list",
		"hide:\n  - a\n  - '!b'":           ":3: hide:",
		"hide:\n  - *.pem":                 `:2: YAML reads a leading * as an alias, and none has this name; write it in quotes: "*.pem"`,
		"hide:\n  - !b c":                  ":2: \"!b\" is a YAML tag",
		"driver: docker":                   "use one of bwrap",
		"caps: [SYS_ADMIN]":                "never gets a capability",
		"seccomp: minmal":                  `did you mean "minimal"`,
		"security: {network: denyall}":     `did you mean "deny-all"`,
		"security: {filesystem: readonly}": `did you mean "read-only"`,
		"net: ask\nsecurity: {network: deny-all}":         ":2: net and security.network contradict",
		"security: {syscalls: minimal}\nseccomp: default": ":2: seccomp and security.syscalls contradict",
		"commands: {default: maybe}":                      "allow, ask, deny",
		"commands: {deny: ['']}":                          "not a command",
		"commands: [rm]":                                  "commands takes keys and values",
		"mounts:\n- {host: a}":                            ":2: mounts: a mount needs both",
		"mounts:\n- {host: a, guest: b}":                  "not an absolute path",
		"mounts:\n- a:/x\n- b:/x":                         `:3: "/x" is already set on line 2`,
		"entrypoint: python3 main.py":                     "entrypoint takes a list",
		"hide: a, b":                                      "hide takes a list",
		"hide: [“a”]":                                     "curly quotes",
		"commands: {deny: [‘rm’]}":                        "curly quotes",
		"net:\u00a0none\ncpu: 1":                          "non-breaking spaces",
		"entrypoint: ['']":                                "program is empty",
		"env: {A B: 1}":                                   "not the name of a variable",
		"env: {A: [1]}":                                   "env.A takes a single value",
		"env:\n  A: 1\n  A: 2":                            `:3: "env.A" is already set on line 2`,
		"net: none\nnet: public":                          `:2: "net" is already set on line 1`,
		"mem: 1g\nMemory: 2g":                             `:2: "mem" is already set`,
		"net: none\n---\nnet: public":                     ":3: a second YAML document",
		"net: none\n...\nnet: public":                     ":3: a second YAML document",
		"<<: {net: none}":                                 "share them with extends",
		"- net: none":                                     "a profile takes keys and values",
		"net=none":                                        "a profile takes keys and values",
		"cpu: 1\nhide: [a":                                ":2: this is not valid YAML",
		"cpu: 1\nname: 'a":                                ":2: this is not valid YAML",
		"commands:\n\tdeny: [rm]":                         ":2: this is not valid YAML",
		"cpu: 1\nname: caf\xe9":                           ":2: this is not plain text",
		"\x00\x00\x00\x00":                                ":1: this is not plain text",
		`description: "\e[2J"`:                            "control character",
		"extends: standrad":                               `:1: extends: there is no profile named "standrad"; did you mean "standard"`,
		"extends: ''":                                     "names nothing",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := load(t, text)
			wantError(t, err, api.CodeInvalidProfile, "p.yaml:", want)
		})
	}
}

func TestEveryProblemIsReported(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "base.yaml", "\ntimeout: soon")
	_, err := Library{}.File(write(t, dir, "p.yaml", "cpu: x\ncpu: 1\nextends: base.yaml\nhied: []\nallow:\n- a b\n- c d"))
	wantError(t, err, api.CodeInvalidProfile)
	var places []string
	for line := range strings.Lines(err.Error()) {
		place, _, _ := strings.Cut(strings.TrimPrefix(line, dir+string(filepath.Separator)), ": ")
		places = append(places, place)
	}
	equal(t, places, []string{"p.yaml:1", "p.yaml:2", "p.yaml:4", "p.yaml:6", "p.yaml:7", "base.yaml:2"})
}

func TestOversizedInputIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	var stairs strings.Builder
	for i := range 80 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		stairs.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for name, c := range map[string]struct{ text, want string }{
		"size":       {strings.Repeat("#", maxFileSize+1), "larger than 256 KiB"},
		"alias bomb": {bomb, "aliases expand"},
		"long alias": {"name: &a " + strings.Repeat("x", 100<<10) + "\nhide: [*a, *a, *a]", "aliases expand"},
		"own alias":  {"hide: &a [*a]", "alias"},
		"brackets":   {"hide: " + strings.Repeat("[", 200<<10), "nested"},
		"dashes":     {strings.Repeat("- ", 100<<10), "nested"},
		"indents":    {stairs.String(), "nested"},
		"tokens":     {"hide: [" + strings.Repeat("a,", 100<<10) + "]", "tokens"},
		"tags":       {"name: " + strings.Repeat("!a ", 25000) + "x", "tag"},
		"key":        {strings.Repeat("k", 100<<10) + ": [a]", "key is longer"},
		"problems":   {strings.Repeat("x: 1\n", 9000), "8900 more problems"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, c.text)
			wantError(t, err, api.CodeInvalidProfile, c.want)
		})
	}
	equal(t, mustLoad(t, "cpu: 2\n"+strings.Repeat("#", maxFileSize-7)).CPU, 2)
	var long strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&long, "- secret%d\n", i)
	}
	equal(t, len(mustLoad(t, "hide:\n"+long.String()).Hide), 5000)
}

// Whatever a project's file holds, it is refused or it narrows.
func FuzzUntrustedDocument(f *testing.F) {
	for _, seed := range []string{
		"net: none\nmem: 1g\nhide: [a, &b c, *b]\n", "commands:\n  ask:\n  - git push\n  deny: [rm]\n", "%YAML 1.2\n---\nname: |\n  x\n...\n",
		"? a\n: !!str b\n", "mounts: [{host: a, guest: /b}]\nenv: {A: 1}\n",
	} {
		f.Add([]byte(seed))
	}
	ceiling, _ := builtIn(Default)
	ceiling.Memory, ceiling.Commands = 1<<30, &Commands{Allow: []string{"git"}, Default: "deny"}
	f.Fuzz(func(t *testing.T, data []byte) {
		if d := parseDocument("p.yaml", data); invalid(d) == nil && d.checkUntrusted("") == nil {
			check(t, narrow(ceiling.Clone(), d.own).Within(ceiling))
		}
	})
}
