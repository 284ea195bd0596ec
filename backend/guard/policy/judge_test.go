package policy

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

const root = "/home/me/shop"

var locked = profile.Commands{
	Allow: []string{"git status", "git diff", "grep"}, Ask: []string{"git push"}, Deny: []string{"shutdown"}, Default: "ask", Cautious: true,
}

func compile(t testing.TB, c profile.Commands) *Rules {
	t.Helper()
	rules, err := Compile(c)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func builtIn(t testing.TB, name string) *Rules {
	t.Helper()
	p, err := profile.Library{}.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return compile(t, *p.Commands)
}

func line(script string) Command {
	return Command{Argv: []string{"bash", "-lc", script}, Dir: root, Root: root}
}

func started(words string) Command {
	return Command{Argv: strings.Fields(words), Dir: root, Root: root, Exec: true}
}

func outcome(d Decision) string {
	switch {
	case d.Vetted:
		return "vetted"
	case d.Effect == Allow:
		return "allow"
	}
	return d.Effect.String() + " " + d.Rule
}

// examples holds, for each outcome, the lines that come to it.
type examples map[string][]string

func (e examples) hold(t *testing.T, rules *Rules, command func(string) Command) {
	t.Helper()
	for want, lines := range e {
		for _, text := range lines {
			c := command(text)
			d := rules.Judge(c)
			if got := outcome(d); got != want && (want != "quiet" || d.Effect != Allow) {
				t.Errorf("%s: %s, want %s: %+v", text, got, want, d)
			}
			if d.Effect == Ask && len(d.Grants) == 0 {
				t.Errorf("%s: nothing could be granted", text)
			}
			holdsTogether(t, rules, c)
		}
	}
}

// holdsTogether checks what must be true of any judgement.
func holdsTogether(t *testing.T, rules *Rules, c Command) {
	t.Helper()
	d := rules.Judge(c)
	if d.Rule == "" || d.Why == "" || d.Vetted && d.Effect != Allow {
		t.Errorf("%q: %+v", c.Argv, d)
	}
	if len(d.Grants) > 0 {
		granted := c
		granted.Granted = slices.Concat(c.Granted, d.Grants)
		if after := rules.Judge(granted); after.Effect != Allow {
			t.Errorf("%q: %q do not allow it: %+v", c.Argv, d.Grants, after)
		}
	}
	all, watches := rules.Gate()
	watched := slices.ContainsFunc(watches, func(w Watch) bool {
		return (w.Program == "" || w.Program == path.Base(c.Argv[0])) &&
			!slices.ContainsFunc(w.Words, func(word string) bool { return !slices.Contains(c.Argv[1:], word) })
	})
	if c.Exec && d.Effect != Allow && !watched && (!all || c.Vetted) {
		t.Errorf("%q passes the gate: %+v", c.Argv, d)
	}
}

var lockedExamples = examples{
	"vetted": {
		"CI=1 git status 2>&1", "git diff | grep md", "/usr/bin/git status", "git -C sub --no-pager diff", `'git' "sta"\tus`,
		`cd sub && git status; echo "$(git diff)" >out`, "for f in *.go; do grep -n \"$x\" $f || exit 1; done", "[ -f x ] && [[ -d y ]]",
		"f() { git status; }; f", "(git status) & wait", "grep x <(git diff)", "echo git push", "grep shutdown log", "# git push",
		"env CI=1 nice -n 5 timeout -k1 10 nohup git status", "git diff | xargs -0r grep x", "command git status", "exec git status",
		"eval 'git status'", "command -v curl", `sh -euc 'dash -c "git status"'`, "bash -o pipefail -c 'git diff'", "zsh -c 'git diff'",
		"trap 'git status' EXIT", "export CI=1; git status", "grep x <<'E'\n$(shutdown)\nE", "time git status", "",
	},
	"allow": {"PATH=. true; git status", "sh -c 'a=(1); git status'"},
	"ask environment": {
		"PATH=. git status", "LD_PRELOAD=x.so grep a", "GIT_EXTERNAL_DIFF=x git diff", "env PATH=. git status", "export PATH=.; git status",
		"PATH=.; git status", "BASH_ENV=x bash -c 'git status'", "for PATH in .; do git status; done", "read PATH; git status",
		"export $x; git status", "printf -v PATH .; git status",
	},
	"ask default": {
		"git status $(rm -rf x)", "git status `curl x`", "./git status", "/tmp/git status", "/workspace/bin/git status", "git", "git statusx",
		"git -c core.pager=x diff", "$x status", "git $x", "gi? status", "eval $x", `sh -c "$x"`, "sh script", "./sh -c 'git status'", ". ./env",
		"git status; make", "grep x >$(mktemp)", "grep x <<E\n$(id)\nE", "sudo git status", "xargs -I% sh -c 'grep %'", "env -S 'git status'",
		"(rm() { :; }); rm x", "rm() { :; }; unset -f rm; rm x", "rm() { :; }; command rm x", "git status; (", "x=$(id)", "git diff | sh",
		"f() { git status; }; PATH=. f", "case $(id) in a) ;; esac", "echo ${x:-$(id)}",
	},
	"ask git push": {
		"git push", "git status && git push origin main", "git -C x push", "git -c a=b --git-dir x --bare push", "./git push", "$HOME/bin/git push",
		"echo x | xargs git push", "f() { git push; }", "if true; then git push; fi", "eval git push", `g\it "push"`, "/usr/lib/git-core/git-push",
	},
	"deny shutdown": {
		"shutdown", "git push; make; shutdown -h now", "sudo -u root A=1 /sbin/shutdown", `find . -exec shutdown {} \;`, "echo $(shutdown)",
		"sh ./shutdown", "trap shutdown EXIT", `bash -c "env sh -c 'exec shutdown'"`, "while :; do :; done >$(shutdown)",
	},
}

func TestLocked(t *testing.T) { lockedExamples.hold(t, compile(t, locked), line) }

func TestStandard(t *testing.T) {
	for _, name := range []string{"standard", "dev", "go-dev"} {
		examples{
			"quiet": {
				"rm -rf build", "make clean", "rm -rf node_modules dist/* *.o", "cd build && rm -rf *", "cd $d; rm -rf .", "rm -rf $out/", "rm -f *",
				"c() { rm -rf *; }; cd out; c", "rm -rf sub/.git .git/index.lock .github", "rm -rf ''", "rm -rf '*'", "rm -rf /tmp/x", "rm -rf ../shop2",
				"find . -name '*.pyc' -delete", "find build -delete", "git stash push", "git --no-pager stash push", "git -C push status",
				"git commit -m push", "git reset --hard", "npm ci && npm run build", "npm install publish", "PATH=$PWD/bin:$PATH make", "$CC x.c",
				"mvn package", "sh -c 'not (valid'", "./configure",
			},
			"ask git push":       {"git push --force", "make && git push"},
			"ask npm publish":    {"npm --registry x publish", "node /usr/lib/npm/bin/npm-cli.js publish"},
			"ask twine upload":   {"python3 -W ignore -m twine upload dist/*", "uvx twine upload x"},
			"ask cargo publish":  {"cargo +nightly publish"},
			"ask mvn deploy":     {"./mvnw -B clean deploy"},
			"ask gradle publish": {"sh gradlew build publish"},
			"ask rm -r .": {
				"rm -rf .", "rm -fr ./*", "rm -r -f *", "rm --recursive /workspace", "rm -Rf /workspace/*", "rm -rf " + root + "/", "rm -rf /", "rm -rf /*",
				"cd sub && rm -rf ..", "(cd sub); rm -rf *", "sudo rm -rf -- ../shop", "find . -mindepth 1 -delete", "find -delete",
			},
			"ask rm -r .git": {"rm -rf .git", "rm .git", "rm -rf .git/*", "rm -rf .[!.]*", "rm -r /workspace/.git/objects", "env -C sub rm -rf ../.git"},
		}.hold(t, builtIn(t, name), line)
	}
	for _, c := range profile.Cautions() {
		examples{"ask " + c.Rule: {c.Rule}}.hold(t, builtIn(t, "standard"), started)
	}
}

func TestStrict(t *testing.T) {
	examples{
		"vetted":          {"cat f | sort | head -3", "git log -1", "find . -name x -exec grep y {} +", "sleep 1; true"},
		"allow":           {"sh script", "bash", `sh -c "$x"`},
		"ask environment": {"PATH=. ls"},
		"deny default":    {"touch f", "python3", "git push", "git commit", "rm -rf .", "find . -exec rm {} +", "ls | xargs rm", "$x", "./ls", "PATH=. rm x"},
	}.hold(t, builtIn(t, "strict"), line)
}

func TestOwnRules(t *testing.T) {
	rules := compile(t, profile.Commands{
		Allow: []string{"git", "npm publish --tag next", "cargo publish", "./tools/gen", "/opt/x/run", "rm", "rm -r .git"},
		Ask:   []string{"make install", "./deploy.sh"}, Deny: []string{"git push --force", "rm -rf", "echo no"},
		Default: "deny", Cautious: true, Reasons: map[string]string{"deny: rm -rf": "use make clean"},
	})
	examples{
		"vetted":                {"git log", "npm publish --tag next", "cargo publish", "tools/gen", "cd tools; ./gen", "/opt/x/run", "rm -r x", "rm -r .git"},
		"ask git push":          {"git push --force-with-lease"},
		"ask make install":      {"make -j4 all install"},
		"ask ./deploy.sh":       {"bash -x scripts/deploy.sh"},
		"ask rm -r .":           {"rm -r ."},
		"deny git push --force": {"git push origin main --force"},
		"deny rm -rf":           {"rm -fr x", "rm -r x -vf"},
		"deny echo no":          {"echo no"},
		"deny default":          {"npm publish", "cd sub; ./tools/gen", "gen", "run", "git $x"},
	}.hold(t, rules, line)
	if d := rules.Judge(line("git log; rm -rf 'a b'")); d.Why != "use make clean" || d.Command != "rm -rf 'a b'" {
		t.Errorf("%+v", d)
	}
	for _, bad := range []profile.Commands{{Default: "maybe"}, {Deny: []string{" "}}} {
		if _, err := Compile(bad); err == nil {
			t.Errorf("%+v compiles", bad)
		}
	}
}

func TestAtExec(t *testing.T) {
	rules := compile(t, locked)
	explicit := examples{
		"ask git push":  {"git -C x push", "/usr/lib/git-core/git-push origin"},
		"deny shutdown": {"/sbin/shutdown", "python3.12 /sbin/shutdown"},
	}
	explicit.hold(t, rules, started)
	examples{
		"vetted":      {"/usr/bin/git status"},
		"allow":       {"sh -c shutdown", "env shutdown", "xargs rm"},
		"ask default": {"id", "sh script", root + "/git status", "echo $(shutdown)"},
	}.hold(t, rules, started)

	explicit["vetted"] = []string{"id", "sh script", "sh -c id"}
	explicit.hold(t, rules, func(words string) Command {
		c := started(words)
		c.Vetted = true
		return c
	})
	examples{
		"ask rm -r .": {"rm -rf Makefile src", "rm -r ./a ./b .env"},
		"quiet":       {"rm -rf src", "rm -rf build dist", "rm a b", "rm -rf a/x b/x", "rm -rf *", "rm -rf a b c"},
	}.hold(t, builtIn(t, "standard"), func(words string) Command {
		c := started(words)
		c.Visible = 2
		return c
	})
}

func TestGateSparesOrdinaryWork(t *testing.T) {
	all, watches := builtIn(t, "standard").Gate()
	for _, w := range watches {
		if all || len(w.Words) == 0 && w.Program != "rm" && !strings.HasPrefix(w.Program, "git-") || slices.Contains(w.Words, "status") {
			t.Errorf("all is %v, and there is the watch %+v", all, w)
		}
	}
	if all, _ := builtIn(t, "strict").Gate(); !all {
		t.Error("strict lets programs start unjudged")
	}
	if all, watches := compile(t, profile.Commands{}).Gate(); all || watches != nil {
		t.Errorf("no rules give %v, %v", all, watches)
	}
}

func TestGrants(t *testing.T) {
	rules := compile(t, locked)
	want := []string{"make", "git commit", "git push", "./x.sh", "PATH=. git status"}
	if d := rules.Judge(line("make a; git commit -m x; git push o; make b; /workspace/x.sh; PATH=. git status")); !slices.Equal(d.Grants, want) {
		t.Errorf("the grants are %q", d.Grants)
	}
	examples{
		"vetted":          {"git log", "rm x", "npm publish --tag next"},
		"allow":           {"bash script"},
		"ask git push":    {"git push"},
		"ask npm publish": {"npm publish"},
		"ask rm -r .":     {"rm -rf ."},
		"deny shutdown":   {"shutdown"},
	}.hold(t, rules, func(script string) Command {
		c := line(script)
		c.Granted = []string{"git", "rm", "bash", "shutdown", "npm publish --tag next", ""}
		return c
	})
}

func TestLimits(t *testing.T) {
	for name, script := range map[string]string{
		"long": strings.Repeat("#", maxScript+1), "many": strings.Repeat(":;", maxParts+1),
		"subshells": strings.Repeat("( ", 101) + ":" + strings.Repeat(" )", 101), "unclosed": strings.Repeat("$(", 200<<10),
		"sums": "echo $((" + strings.Repeat("(", 400<<10), "evals": strings.Repeat("eval ", 200) + ":", "wrappers": strings.Repeat("env ", 200) + "ls",
	} {
		for profile, want := range map[string]Effect{"standard": Ask, "strict": Deny} {
			if d := builtIn(t, profile).Judge(line(script)); d.Effect != want || d.Rule != RuleLimit || d.Grants != nil {
				t.Errorf("%s under %s: %s by %s", name, profile, d.Effect, d.Rule)
			}
		}
	}
	if d := builtIn(t, "strict").Judge(line(strings.Repeat("ls && ", 5000) + "ls")); !d.Vetted {
		t.Errorf("a long list: %s", d.Why)
	}
}

func FuzzJudge(f *testing.F) {
	for _, lines := range lockedExamples {
		for _, text := range lines {
			f.Add(text)
		}
	}
	all := []*Rules{compile(f, locked), builtIn(f, "standard"), builtIn(f, "strict")}
	f.Fuzz(func(t *testing.T, script string) {
		for _, rules := range all {
			for _, shell := range []string{"bash", "sh", "zsh", "mksh"} {
				holdsTogether(t, rules, Command{Argv: []string{shell, "-c", script}})
			}
			if c := started(script); len(c.Argv) > 0 {
				c.Vetted = true
				holdsTogether(t, rules, c)
			}
		}
		// Nothing that follows a denied command lets it through.
		if d := all[0].Judge(line("shutdown\n" + script)); d.Effect == Allow {
			t.Errorf("%+v", d)
		}
	})
}
