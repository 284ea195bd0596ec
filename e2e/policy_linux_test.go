package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// policyProfile writes a profile that has one Rego file.
func policyProfile(d draftCase, keys, rules string) string {
	d.Write(filepath.Join(d.Home, d.name+".rego"), "package draftbox\n"+rules)
	return d.Write(filepath.Join(d.Home, d.name+".yaml"), keys+"\npolicy: "+d.name+".rego")
}

// policySays checks the first word that `policy test` prints, and the rest.
func policySays(d draftCase, args []string, first string, rest ...string) {
	d.t.Helper()
	out := d.MustDraftbox(append([]string{"policy", "test"}, args...)...)
	if strings.Fields(out)[0] != first || slices.ContainsFunc(rest, func(text string) bool { return !strings.Contains(out, text) }) {
		d.t.Errorf("%q: want %s and %q, got %s", args, first, rest, out)
	}
}

func TestPolicyTest(t *testing.T) {
	draftCases(t, map[string]func(d draftCase){
		"commands": func(d draftCase) {
			policySays(d, strings.Fields("-- rm -rf build"), "allow", "default")
			policySays(d, strings.Fields("git -C x push"), "ask", "outside the draft", "cmd:git push")
			policySays(d, strings.Fields("--profile strict -- touch f"), "deny", "strict")
			policySays(d, []string{"--", "make && rm -rf " + d.Project}, "ask", "rm -r .")
			d.host("git init -q; mkdir sub")
			if out := d.CLI("policy", "test", "rm -rf *").In(d.Path("sub")).Must(); !strings.HasPrefix(out, "allow") {
				d.t.Errorf("in a subfolder: %s", out)
			}
			locked := d.Write(filepath.Join(d.Home, d.name+".yaml"), "commands: {allow: [git status, git diff, grep], deny: [{command: dd, reason: too sharp}], default: ask}")
			for line, want := range map[string]string{
				"bash -lc 'CI=1 git status 2>&1'": "allow", "git diff | grep md": "allow", "PATH=. git status": "ask", "git status $(rm -rf x)": "ask",
			} {
				policySays(d, []string{"--profile", locked, "--", line}, want)
			}
			policySays(d, []string{"--profile", locked, "dd"}, "deny", "too sharp")
			wantRefusal(d.t, d.Draftbox("policy", "test"), 1, "either a command or --connect")
			commandsPrint(d.t, d.World, "profile show", "npm publish")
		},
		"grants": func(d draftCase) {
			d.create(":")
			d.MustDraftbox("allow", d.name, "cmd:git push")
			policySays(d, []string{"--sandbox", d.name, "git", "push"}, "allow", "a person")
			var decision api.PolicyDecision
			d.CLI("policy", "test", "--json", "git", "push").JSON(&decision)
			d.is(fmt.Sprint(decision.Decision, decision.Grants), "ask[cmd:git push]")
			d.MustDraftbox("allow", "cmd:git push")
			policySays(d, []string{"git", "push"}, "allow")
		},
		"connections": func(d draftCase) {
			listed := d.Write(filepath.Join(d.Home, d.name+".yaml"), "{net: listed, allow: ['*.example.test:443']}")
			policySays(d, []string{"--profile", listed, "--connect", "A.Example.test.:443"}, "allow", "*.example.test:443")
			policySays(d, []string{"--profile", listed, "--connect", "a.example.test:22"}, "deny")
			policySays(d, strings.Fields("--connect a.example.test:443"), "ask", "net:egress:a.example.test:443")
			policySays(d, strings.Fields("--profile strict --connect a.example.test:443"), "deny")
			wantRefusal(d.t, d.Draftbox("policy", "test", "--connect", "a.example.test"), 1, "HOST:PORT")
		},
	})
}

func TestRego(t *testing.T) {
	draftCases(t, map[string]func(d draftCase){
		"commands": func(d draftCase) {
			profile := policyProfile(d, "", `
deny contains "keys stay shut" if { input.kind == "command"; input.command.program == "cat"; "key" in input.command.args }
ask contains "it makes a file" if { input.kind == "command"; input.command.program == "touch" }`)
			d.host("echo secret >key; echo plain >f; echo 'cat key' >script")
			d.MustDraftbox("create", "--name", d.name, "--profile", profile)
			policySays(d, []string{"--profile", profile, "ls; cat key"}, "deny", "keys stay shut", d.name+".rego")
			// The sandbox has its own copy.
			d.Remove(filepath.Join(d.Home, d.name+".rego"))
			d.is(d.inside("cat f"), "plain\n")
			for _, argv := range [][]string{{"cat", "key"}, {"sh", "script"}, {"sh", "-c", "k=key; cat $k"}} {
				result := d.do("exec", append([]string{"--"}, argv...)...)
				d.says(result, 126, "keys stay shut")
				d.is(result.Stdout, "")
			}
			d.says(d.do("exec", "--", "touch", "new"), 126, "it makes a file", "cmd:touch new")
			d.MustDraftbox("allow", d.name, "cmd:touch new")
			d.inside("touch new")
			d.says(d.do("exec", "--", "touch", "new", "other"), 126, "it makes a file")
			d.changes("A\tnew\n")
		},
		"connections": func(d draftCase) {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
			defer server.Close()
			address, _ := url.Parse(server.URL)
			profile := policyProfile(d, "allow: ['*.shop.test']", `
deny contains "production is off limits" if { input.kind == "connection"; input.connection.host == "prod.shop.test" }
ask contains "staging is shared" if { input.kind == "connection"; input.connection.host == "staging.shop.test" }`)
			options := []string{"create", "--name", d.name, "--profile", profile}
			for _, host := range []string{"dev", "staging", "prod"} {
				options = append(options, "--add-host", host+".shop.test:127.0.0.1")
			}
			d.MustDraftbox(options...)
			fetch := func(host string) string {
				return "curl -sS -m 20 " + host + ".shop.test:" + address.Port() + " || exit 9"
			}
			d.inside(fetch("dev"))
			d.says(d.do("exec", "--", "sh", "-c", fetch("staging")), 9, "staging is shared")
			for _, host := range []string{"staging", "prod"} {
				d.MustDraftbox("allow", d.name, "net:egress:"+host+".shop.test:"+address.Port())
			}
			d.says(d.do("exec", "--", "sh", "-c", fetch("prod")), 9, "production is off limits")
			d.inside(fetch("staging"))
			d.is(fmt.Sprint(requests.Load()), "2")
			policySays(d, []string{"--sandbox", d.name, "--connect", "prod.shop.test:443"}, "deny", "production is off limits")
		},
		"mounts": func(d draftCase) {
			data := d.Mkdir(filepath.Join(d.Home, d.name+"-data"))
			profile := policyProfile(d, "mounts: ['"+data+":/mnt/asked']", `
deny contains "nothing is written in place" if { input.kind == "mount"; input.mount.mode == "rw" }
ask contains "it is private" if { input.kind == "mount"; input.mount.guest == "/mnt/asked" }`)
			d.says(d.Draftbox("create", "--profile", profile, "--mount", data+":/mnt/a:rw"), 1, "nothing is written in place")
			d.says(d.Draftbox("create", "--name", d.name, "--profile", profile), 0, "it is private")
			d.says(d.do("mount", "--rw", data+":/mnt/a"), 1, "nothing is written in place")
			d.says(d.do("mount", "--ro", data+":/mnt/b"), 0)
			d.is(d.inside("ls /mnt"), "asked\nb\n")

			d.Write(filepath.Join(d.Paths().Profiles(), d.name+".yaml"), "extends: "+profile)
			agent := d.HTTP(d.Token("agent", "--profile", d.name))
			apiProblem(d.t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": d.Project}), 403, api.CodePolicy)
		},
		"applies": func(d draftCase) {
			profile := policyProfile(d, "", `
deny contains "the lock stays" if { input.kind == "apply"; some c in input.apply.changes; c.path == "lock" }
ask contains "a file goes" if { input.kind == "apply"; some c in input.apply.changes; c.status == "D" }`)
			d.host("echo 1 >lock; echo 1 >old")
			d.Commit(d.Project)
			d.says(d.Draftbox("run", "--name", d.name, "--profile", profile, "--base", "frozen", "--apply", "--", "rm", "old"), 125, "a file goes")
			d.inside("echo 2 >lock; git -c user.name=A -c user.email=a@example.test commit -qam change")
			d.says(d.do("apply"), 1, "the lock stays")
			d.says(d.do("apply", "--branch", "b"), 1, "the lock stays")
			d.says(d.do("promote", "--artifact", "lock", "--to", d.Project, "--force"), 1, "the lock stays")
			d.is(d.host("cat lock old; git branch --list b"), "1\n1\n")
			d.says(d.do("apply", "old"), 0)
			d.is(d.host("ls"), "lock\n")
		},
		"one that does not compile": func(d draftCase) {
			profile := policyProfile(d, "", "\ndeny contains http.send({})")
			d.says(d.Draftbox("create", "--profile", profile), 1, d.name+".yaml:2: policy: ", d.name+".rego:3: ", "http.send")
		},
	})
}
