package profile

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func untrusted(string) bool { return false }

func project(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, ProjectFile, text)
	return dir
}

// trust trusts the project's file as it is now.
func trust(t *testing.T, l Library, dir string) func(string) bool {
	t.Helper()
	stored, _, err := l.ProjectDigest(dir)
	check(t, err)
	return func(digest string) bool { return strings.HasPrefix(stored, digest) }
}

func TestProjectWithoutAFile(t *testing.T) {
	dev := named(t, "dev")
	for _, dir := range []string{t.TempDir(), ""} {
		p, err := Library{}.ForProject(dir, nil, untrusted)
		check(t, err)
		equal(t, p, named(t, Default))
		p, err = Library{}.ForProject(dir, &dev, untrusted)
		check(t, err)
		equal(t, p, dev)
		_, _, err = Library{}.ProjectDigest(dir)
		wantError(t, err, api.CodeNotFound, "draftbox init")
	}
}

func TestUntrustedFileNarrows(t *testing.T) {
	dir := project(t, `{name: x, description: y, extends: standard, cpu: 4000, mem: 64m, disk: 9t, pids: 50, timeout: 1h, lifetime: 1m,
 net: none, hide: [b], commands: {ask: [git push], deny: [rm]}}`)
	rules := &Commands{Ask: []string{"git push"}, Deny: []string{"rm"}, Cautious: true}

	got, err := Library{}.ForProject(dir, nil, untrusted)
	check(t, err)
	want := named(t, Default)
	want.Cap, want.Timeout, want.TimeoutIsCap, want.Lifetime = Limits{4000, 64 << 20, 9 << 40, 50}, time.Hour, true, time.Minute
	want.Net, want.Hide, want.Commands = NetNone, []string{"b"}, rules
	equal(t, got, want)

	chosen := mustLoad(t, "{extends: dev, cpu: 1, mem: 1g, timeout: 1s, lifetime: 1h, allow: [a.test], hide: [a]}")
	before := chosen.Clone()
	got, err = Library{}.ForProject(dir, &chosen, nil)
	check(t, err)
	equal(t, chosen, before)
	want = before
	want.Memory, want.Cap, want.Lifetime = 64<<20, Limits{Disk: 9 << 40, Pids: 50}, time.Minute
	want.Net, want.Allow, want.Hide, want.Commands = NetNone, nil, []string{"a", "b"}, rules
	equal(t, got, want)
	check(t, got.Within(chosen))
}

func TestUntrustedAskCannotLiftADenial(t *testing.T) {
	chosen := mustLoad(t, "commands: {allow: [git status, make], default: deny}")
	p, err := Library{}.ForProject(project(t, "commands: {ask: [curl, git, make install]}"), &chosen, untrusted)
	check(t, err)
	equal(t, p.Commands.Ask, []string{"git status", "make install"})
	check(t, p.Within(chosen))
}

func TestUntrustedFileCannotWiden(t *testing.T) {
	for _, line := range []string{
		"net: public", "net: ask", "net: listed", "extends: dev", "allow: [a.test]", "mounts: ['/:/host']", "env: [TOKEN]", "ENV: [A=1]",
		"seccomp: development", "security: {filesystem: relaxed}", "entrypoint: [sh]", "intents: {test: x}", "driver: bwrap", "caps: []", "machine: lima",
		"commands: {allow: [rm]}", "commands: {default: allow}",
		// Were these read, the error would be that they do not exist.
		"extends: ./absent.yaml", "seccomp: absent.json", "policy: absent.rego",
	} {
		t.Run(line, func(t *testing.T) {
			key, _, _ := strings.Cut(strings.ToLower(line), ":")
			_, err := Library{}.ForProject(project(t, "cpu: 1\n"+line), nil, untrusted)
			wantError(t, err, api.CodeUntrusted, "draftbox.yaml:2: "+key, "draftbox trust")
		})
	}
	_, err := Library{}.ForProject(project(t, "env: [A]\ncommands:\n  deny: [a]\n  allow: [b]"), nil, untrusted)
	wantError(t, err, api.CodeUntrusted, ":1: env", ":4: commands.allow")
}

func TestMalformedProjectFileIsAnError(t *testing.T) {
	strict := named(t, "strict")
	for _, text := range []string{"hide: [a", "hied: [a]", "mem: 1"} {
		dir := project(t, text)
		for _, trusted := range []bool{false, true} {
			_, err := Library{}.ForProject(dir, &strict, func(string) bool { return trusted })
			wantError(t, err, api.CodeInvalidProfile, "draftbox.yaml:1: ")
		}
		_, _, err := Library{}.ProjectDigest(dir)
		wantError(t, err, api.CodeInvalidProfile, "draftbox.yaml:1: ")
	}
}

func TestATrustedFileKeepsItsMachineUnlessTheChosenProfileHasOne(t *testing.T) {
	dir := project(t, "extends: ./base.yaml")
	write(t, dir, "base.yaml", "machine: ' Far-1 '")
	for chosen, want := range map[*Profile]string{nil: "far-1", new(named(t, "dev")): "far-1", new(mustLoad(t, "machine: lima")): "lima"} {
		p, err := Library{}.ForProject(dir, chosen, func(string) bool { return true })
		check(t, err)
		equal(t, p.Machine, want)
	}
	for _, name := range []string{"a.b", "a b", "-a", "me@host"} {
		_, err := load(t, "machine: '"+name+"'")
		wantError(t, err, api.CodeInvalidProfile, "p.yaml:1: ", "machine ls")
	}
}

func TestTrustedFile(t *testing.T) {
	dir := project(t, "{extends: dev, mem: 1t, env: [TOKEN], hide: [a], security: {filesystem: read-only}, commands: {allow: [a], deny: [b]}}")
	digest, want, err := Library{}.ProjectDigest(dir)
	check(t, err)
	var asked []string
	got, err := Library{}.ForProject(dir, nil, func(d string) bool { asked = append(asked, d); return true })
	check(t, err)
	equal(t, asked, []string{digest[:strings.Index(digest, ":")+1], digest})
	equal(t, got, want)
	equal(t, []any{got.Name, got.Net, got.Memory, got.Env}, []any{"project", NetPublic, int64(1 << 40), []string{"TOKEN"}})

	chosen := named(t, Default)
	got, err = Library{}.ForProject(dir, &chosen, trust(t, Library{}, dir))
	check(t, err)
	want = chosen
	want.Cap.Memory, want.Hide, want.ReadOnly, want.Commands = 1<<40, []string{"a"}, true, &Commands{Deny: []string{"b"}, Cautious: true}
	equal(t, got, want)
}

func TestAnyEditEndsTrust(t *testing.T) {
	files := map[string]string{
		ProjectFile: "extends: base.yaml", "base.yaml": "extends: mine\nseccomp: f.json\npolicy: p.rego", "p.rego": "package draftbox",
		"f.json": `{"defaultAction": "SCMP_ACT_ERRNO"}`, "profiles/mine.yaml": "net: public",
	}
	for edited := range files {
		t.Run(edited, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range files {
				write(t, dir, name, text)
			}
			l := Library{Dir: dir + "/profiles"}
			trusted := trust(t, l, dir)
			p, err := l.ForProject(dir, nil, trusted)
			check(t, err)
			equal(t, p.Net, NetPublic)
			write(t, dir, edited, files[edited]+"\n")
			_, err = l.ForProject(dir, nil, trusted)
			wantError(t, err, api.CodeUntrusted, "draftbox.yaml:1: extends")
		})
	}
}

func TestStarter(t *testing.T) {
	examples := regexp.MustCompile(`(?m)^#(?: ([a-z]+:.*)|( +- .*))$`)
	for marker, want := range map[string]string{
		"README": "standard", "go.mod": "go-dev", "package.json": "node-dev", "Cargo.toml": "rust-dev",
		"pyproject.toml": "python-dev", "requirements.txt": "python-dev", "pom.xml": "java-dev", "build.gradle": "java-dev",
	} {
		dir := t.TempDir()
		write(t, dir, marker, "")
		text := string(Starter(dir))
		write(t, dir, ProjectFile, text)
		p, err := Library{}.ForProject(dir, nil, untrusted)
		check(t, err)
		equal(t, p, named(t, Default))

		p = mustLoad(t, examples.ReplaceAllString(text, "$1$2"))
		equal(t, p.Intents, named(t, want).Intents)
		equal(t, []int{len(p.Hide), len(p.Mounts), len(p.Env)}, []int{2, 1, 1})
	}
}
