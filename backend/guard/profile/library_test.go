package profile

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestBuiltIns(t *testing.T) {
	walls := func(p Profile) string { return fmt.Sprintf("%s %t %s", p.Net, p.ReadOnly, p.Seccomp) }
	equal(t, walls(named(t, "strict")), "none true minimal")
	equal(t, walls(named(t, "standard")), "ask false default")
	equal(t, walls(named(t, "dev")), "public false development")
	equal(t, named(t, "restrictive"), named(t, "strict"))
	equal(t, named(t, "Permissive"), named(t, "dev"))

	all, err := Library{Dir: filepath.Join(t.TempDir(), "absent")}.List()
	check(t, err)
	files, err := builtInFiles.ReadDir("builtin")
	check(t, err)
	equal(t, len(all), len(files))
	for _, p := range all {
		if p.Source != BuiltIn || p.Description == "" || !p.Commands.Cautious || p.Commands.Explicit() != (p.Name == "strict") || (p.Allow != nil) != strings.HasSuffix(p.Name, "-dev") {
			t.Errorf("unexpected built-in %+v", p)
		}
		if strings.HasSuffix(p.Name, "-dev") && (walls(p) != "ask false default" || p.Intents["test"] == "") {
			t.Errorf("%s is not standard with intents: %+v", p.Name, p)
		}
		equal(t, p.WithoutPresetsBeyond(named(t, Default)).Within(named(t, Default)) == nil, p.Name != "dev")
	}
}

func TestCopiesShareNothing(t *testing.T) {
	named(t, "go-dev").Intents["test"] = "changed"
	mustLoad(t, "extends: go-dev\nintents: {test: changed}")
	equal(t, named(t, "go-dev").Intents["test"], "go test ./...")

	full := func() Profile {
		return Profile{
			Allow: []string{"a"}, SeccompJSON: []byte("a"), Mounts: []Mount{{}}, Env: []string{"a"}, Entrypoint: []string{"a"}, Hide: []string{"a"},
			Commands: &Commands{Allow: []string{"a"}, Ask: []string{"a"}, Deny: []string{"a"}},
		}
	}
	p := full()
	c := p.Clone()
	equal(t, c, p)
	for _, list := range [][]string{c.Allow, c.Env, c.Entrypoint, c.Hide, c.Commands.Allow, c.Commands.Ask, c.Commands.Deny} {
		list[0] = "b"
	}
	c.SeccompJSON[0], c.Mounts[0].Writable = 'b', true
	equal(t, p, full())
}

func TestUserProfiles(t *testing.T) {
	root := t.TempDir()
	l := Library{Dir: filepath.Join(root, "profiles")}
	outside := write(t, root, "outside.yaml", "net: public")
	for name, text := range map[string]string{
		"Work.yml": "name: other\nextends: small", "small.yaml": "mem: 64m", "broken.yaml": "mem: 1",
		"strict.yaml": "net: public", "twin.yaml": "", "twin.yml": "", "notes.txt": "", ".hidden.yaml": "",
	} {
		write(t, l.Dir, name, text)
	}
	all, err := l.List()
	check(t, err)
	var got []string
	for _, p := range all[len(builtInNames):] {
		got = append(got, fmt.Sprint(p.Name, " ", p.Memory>>20, " ", strings.HasPrefix(p.Description, "invalid: ")))
	}
	equal(t, got, []string{"broken 0 true", "small 64 false", "twin 0 true", "Work 64 false"})

	p, err := l.Named("strict")
	check(t, err)
	equal(t, p.Net, NetNone)
	_, err = l.Named("smal")
	wantError(t, err, api.CodeNotFound, `did you mean "small"`)
	_, err = l.Named("python")
	wantError(t, err, api.CodeNotFound, `did you mean "python-dev"`)
	_, err = l.Named("twin")
	wantError(t, err, api.CodeInvalidProfile, "twin.yaml and", "twin.yml")
	for _, name := range []string{"", "..", "../outside", `..\outside`, outside, "./small", "C:small", "small\x00"} {
		_, err = l.Named(name)
		wantError(t, err, api.CodeInvalidProfile, "not the name of a profile")
	}
}

func TestFileMustBeAFile(t *testing.T) {
	dir := t.TempDir()
	_, err := Library{}.File(dir)
	wantError(t, err, api.CodeInvalidProfile, "not a regular file")
	_, err = Library{}.File(filepath.Join(dir, "absent.yaml"))
	wantError(t, err, api.CodeNotFound, "absent.yaml does not exist")
	_, err = load(t, "extends: absent.yaml")
	wantError(t, err, api.CodeInvalidProfile, "p.yaml:1: extends:", "absent.yaml does not exist")
}

func TestExtends(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "shared/filter.json", "\ufeff"+`{"defaultAction": "SCMP_ACT_ERRNO"}`)
	write(t, dir, "shared/base.yaml", `{name: base, description: Base, extends: strict, cpu: 1, mem: 1g, seccomp: filter.json,
 hide: [a], allow: [a.test], env: [A=1], mounts: ["a:/a", "b:/b"], entrypoint: [sh],
 commands: {deny: [rm], default: deny}, intents: {test: a, lint: b}}`)
	path := write(t, dir, "top.yaml", `{extends: shared/base.yaml, cpu: 2, security: {filesystem: relaxed},
 hide: [b, a], allow: [b.test], env: [A=2], mounts: ["c:/b:rw"],
 commands: {deny: [dd], ask: [git]}, intents: {test: c}}`)
	p, err := Library{}.File(path)
	check(t, err)
	equal(t, p, Profile{
		Name: "top", Source: path, CPU: 2, Memory: 1 << 30, Net: NetNone,
		Seccomp: SeccompCustom, SeccompJSON: []byte(`{"defaultAction": "SCMP_ACT_ERRNO"}`),
		Hide: []string{"a", "b"}, Allow: []string{"a.test", "b.test"}, Env: []string{"A=1", "A=2"}, Entrypoint: []string{"sh"},
		Mounts:   []Mount{{filepath.Join(dir, "shared", "a"), "/a", false}, {filepath.Join(dir, "c"), "/b", true}},
		Commands: &Commands{Allow: named(t, "strict").Commands.Allow, Ask: []string{"git"}, Deny: []string{"rm", "dd"}, Default: "deny", Cautious: true},
		Intents:  map[string]string{"test": "c", "lint": "b"},
	})

	p, err = Library{}.File(write(t, dir, "plain.yaml", "extends: top.yaml\nseccomp: default\nentrypoint: []"))
	check(t, err)
	equal(t, p.SeccompJSON, nil)
	equal(t, p.Entrypoint, nil)
}

func TestExtendsIsBounded(t *testing.T) {
	dir := t.TempDir()
	a, b := write(t, dir, "a.yaml", "extends: ./b.yaml"), write(t, dir, "b.yaml", "\nextends: a")
	_, err := Library{Dir: dir}.File(a)
	wantError(t, err, api.CodeInvalidProfile, "b.yaml:2: ", a+" -> "+b+" -> "+a)

	write(t, dir, "0.yaml", "cpu: 3")
	for i := range maxExtends + 1 {
		write(t, dir, fmt.Sprintf("%d.yaml", i+1), fmt.Sprintf("extends: %d.yaml", i))
	}
	p, err := Library{}.File(filepath.Join(dir, "8.yaml"))
	check(t, err)
	equal(t, p.CPU, 3)
	_, err = Library{}.File(filepath.Join(dir, "9.yaml"))
	wantError(t, err, api.CodeInvalidProfile, "more than 8 files deep")
}

func TestBadSeccompFile(t *testing.T) {
	for text, want := range map[string]string{
		"": "f.json:1 is not valid JSON", "{\n\n,}": "f.json:3 is not valid JSON", "{\n\xff}": "f.json:2 is not valid JSON",
		"{}": "no defaultAction", "[]": "no defaultAction", `{"defaultAction": 1}`: "no defaultAction",
	} {
		dir := t.TempDir()
		write(t, dir, "f.json", text)
		_, err := Library{}.File(write(t, dir, "p.yaml", "\nseccomp: f.json"))
		wantError(t, err, api.CodeInvalidProfile, "p.yaml:2: seccomp:", want)
	}
}
