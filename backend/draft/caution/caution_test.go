package caution

import (
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

func codes(c Change) string {
	var list []string
	for _, flag := range Of(c) {
		list = append(list, flag.Code)
	}
	return strings.Join(list, " ")
}

func TestNames(t *testing.T) {
	for want, paths := range map[string]string{
		RunsOnHost: `.github/workflows/ci.yml .GitHub/WORKFLOWS/ci.yml .gitlab-ci.yml .circleci/config.yml Jenkinsfile setup.py crates/a/build.rs
			gradlew gradle/wrapper/gradle-wrapper.jar .mvn/wrapper/x.jar .npmrc .yarnrc.yml .cargo/config.toml Makefile docs/MAKEFILE rules.mk
			justfile Taskfile.yaml .vscode/tasks.json a.code-workspace .idea/runConfigurations/a.xml .devcontainer/devcontainer.json .envrc
			mise.toml .husky/pre-commit .pre-commit-config.yaml lefthook.yml .gitattributes .gitmodules vendor/r.git/config bare/hooks/post-checkout
			.mcp.json .claude/settings.json CLAUDE.md sub/AGENTS.md .cursor/rules/a.mdc draftbox.yaml Makefile. ` + "Ma\u212aefile .v\u017fcode/a .env\u200crc",
		"": "README.md main.go src/hooks/useThing.ts .github/CODEOWNERS workflows/a.yml Makefile.md Makefile/notes.txt .vscode config.go .gitignore",
	} {
		for name := range strings.FieldsSeq(paths) {
			file := tree.Entry{Path: name, Kind: tree.File}
			read := func(bool) ([]byte, error) { t.Errorf("%s was read", name); return nil, nil }
			if got := codes(Change{Path: name, After: file, Read: read}); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
			if got := codes(Change{Path: name, Before: file}) + codes(Change{Path: name, After: tree.Entry{Kind: tree.Dir}}); got != "" {
				t.Errorf("%s, deleted or as a folder: got %q", name, got)
			}
		}
	}
}

func TestEveryPatternCanMatch(t *testing.T) {
	for _, r := range rules {
		for _, p := range r.patterns {
			for _, name := range p.names {
				if _, err := path.Match(name, ""); err != nil || name != fold(name) {
					t.Errorf("%q is malformed or not folded", p.names)
				}
			}
		}
	}
}

func TestContent(t *testing.T) {
	const scripts = `{"version": "1", "scripts": {"a": "x", "b": "y"}}`
	for _, c := range []struct {
		path, before, after string
		flagged             bool
	}{
		{"package.json", scripts, "\xef\xbb\xbf{\r\n\"scripts\":{\"b\":\"y\",\"a\":\"x\"},\"version\":\"2\",\"dependencies\":{\"c\":\"^1\"}}", false},
		{"package.json", scripts, `{"scripts": {"a": "x", "b": "z"}}`, true},
		{"package.json", scripts, `{"scripts": {"a": "x", "b": "y"}, "scr\u0069pts": {"postinstall": "z"}}`, true},
		{"package.json", scripts, `{"scripts": {"postinstall": "z"}, "SCRIPTS": {"a": "x", "b": "y"}}`, true},
		{"package.json", "{}", `{"dependencies": {"c": "someone/c"}}`, true},
		{"package.json", "{}", `{"dependencies": {"c": "workspace:*"}}`, false},
		{"package.json", "{}", `{"packageManager": "yarn@4"}`, true},
		{"package.json", "{}", "{", true},
		{"package.json", "{}", "{}" + strings.Repeat(" ", maxRead), true},
		{"a/package.json", "", `{"name": "a"}`, false},
		{"a/package.json", "", scripts, true},
		{"composer.json", "{}", scripts, true},
		{"pyproject.toml", "[project]\nversion='1'", "[project]\nversion='2'", false},
		{"pyproject.toml", "[project]", "[build-system]\nbackend-path=['.']", true},
		{"pyproject.toml", "[project]", "a=" + strings.Repeat("[", maxRead-2), true},
		{"Cargo.toml", "[package]\nname='a'", "[package]\nname='b'", false},
		{"Cargo.toml", "[package]\nname='a'", "package.build='x.rs'", true},
		{"bare/config", "", "[CORE]\nfsmonitor = x", true},
		{"app/config", "", "port = 1", false},
	} {
		change := Change{Path: c.path, After: tree.Entry{Kind: tree.File, Size: int64(len(c.after))}, Read: func(after bool) ([]byte, error) {
			return []byte(map[bool]string{false: c.before, true: c.after}[after]), nil
		}}
		if c.before != "" {
			change.Before.Kind = tree.File
		}
		if got := codes(change); (got == RunsOnHost) != c.flagged {
			t.Errorf("%s from %s to %.100s: got %q", c.path, c.before, c.after, got)
		}
		change.Read = func(bool) ([]byte, error) { return []byte("{}"), errors.New("gone") }
		if codes(change) != RunsOnHost {
			t.Errorf("%s could not be read, and is not flagged", c.path)
		}
	}
}

func TestLinks(t *testing.T) {
	others := map[string]string{"up": "..", "a/root": "..", "a/repo": "../.git", "loop": "loop", "deep": "a/b/c", "abs": "/etc"}
	for link, want := range map[string]string{
		"l -> a/file": "", "a/l -> ../file": "", "a/l -> ..": "", "l -> a//./b/": "", "l -> deep/../../..": "", "l -> a/root/a/root": "",
		"l -> ..": leadsOut, "a/l -> ../../x": leadsOut, "l -> /etc": leadsOut, `l -> ..\x`: leadsOut, "l -> C:x": leadsOut,
		"l -> up/x": leadsOut, "l -> a/root/..": leadsOut, "l -> abs/passwd": leadsOut, "l -> a//../..": leadsOut,
		"l -> .git/hooks": leadsIntoGit, "l -> sub/.GIT./config": leadsIntoGit, "l -> a/repo/config": leadsIntoGit,
		"l -> loop": leadsNowhere, "l -> l": leadsNowhere,
	} {
		name, target, _ := strings.Cut(link, " -> ")
		got := ""
		for _, flag := range Of(Change{Path: name, After: tree.Entry{Kind: tree.Link, Target: target}, Link: func(path string) (string, bool) {
			return others[path], others[path] != ""
		}}) {
			if got += flag.Message; flag.Code != LinkLeaves {
				t.Errorf("%s: %+v", link, flag)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", link, got, want)
		}
	}
	for _, name := range []string{".vscode", ".github", ".github/workflows", "Makefile", "package.json"} {
		if got := codes(Change{Path: name, After: tree.Entry{Kind: tree.Link, Target: "plain"}}); got != RunsOnHost {
			t.Errorf("a link at %s: got %q", name, got)
		}
	}
}
