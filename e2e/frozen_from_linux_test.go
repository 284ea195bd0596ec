package e2e

import (
	"path/filepath"
	"testing"
)

// frozenHistory makes a tag, a branch and main, and leaves uncommitted work of each kind.
const frozenHistory = `git init -q; echo built >.gitignore; mkdir d; echo tag | tee f d/old; git add -A; git commit -qm one; git tag -am v1 v1
	git checkout -qb side; echo side >f; git commit -qam two
	git checkout -q main; git rm -qr d; echo main | tee f d; git add -A; git commit -qm three
	echo stashed >f; git stash -q; echo staged >staged; git add staged; echo dirty >f; mkdir new; touch new/untracked built`

func TestFrozenFrom(t *testing.T) {
	const state = "git status --porcelain; git stash list; echo $(git branch --show-current) $(cat f) $(find * -type f | sort)"
	draftCases(t, map[string]func(draftCase){
		"a branch, a tag, HEAD and a commit": func(d draftCase) {
			d.host(frozenHistory)
			before := d.fingerprint(".")
			for ref, want := range map[string]string{
				"HEAD": "main main built d f", "side": "side side built d/old f", "v1": "tag built d/old f", "side~1": "tag built d/old f",
			} {
				d.freeze(":", "--from", ref)
				d.is(d.inside(state), want+"\n")
				d.changes("")
				d.says(d.do("rm"), 0)
			}
			d.is(d.fingerprint("."), before)
			d.freeze(":")
			d.is(d.inside("cat f staged"), "dirty\nstaged\n")
		},
		"apply merges with the uncommitted work": func(d draftCase) {
			d.freeze("git init -q; seq 9 >f; echo old >g; git add -A; git commit -qm one; sed -i s/1/host/ f; touch untracked", "--from", "HEAD")
			d.inside("sed -i s/9/draft/ f; echo new >g")
			d.changes("M\tf\nM\tg\n")
			d.says(d.do("apply"), 0)
			d.is(d.host("echo $(cat f g) $(ls)"), "host 2 3 4 5 6 7 8 draft new f g untracked\n")
		},
		"refusals leave nothing": func(d draftCase) {
			create := func(ref string, options ...string) []string {
				return append([]string{"create", "--name", d.name, "--from=" + ref}, options...)
			}
			d.says(d.Draftbox(create("HEAD")...), 1, "git repository")
			d.host("git init -q")
			d.says(d.Draftbox(create("HEAD")...), 1, "has no commit")
			d.host(frozenHistory)
			for _, ref := range []string{"absent", "--orphan=x", "HEAD:f", "$(touch x)"} {
				d.says(d.Draftbox(create(ref)...), 1, "has no commit", "hint:")
			}
			d.says(d.Draftbox(create("HEAD", "--base", "live")...), 1, "--base frozen")
			d.MustDraftbox(create("HEAD")...)
		},
		"a tracked hidden file": func(d draftCase) {
			d.WriteAll(map[string]string{".env": frozenSecret, "a/.env.local": frozenSecret, "a/f": ""})
			d.Commit(".")
			d.host("git tag old; git rm -q a/.env.local; git commit -qm less")
			d.says(d.Draftbox("create", "--name", d.name, "--from", "old"), 0, "a/.env.local", "history")
			d.is(d.inside("git status --porcelain; find . -name '.env*'"), "")
			d.changes("")
			d.keepsNo(frozenSecret)
		},
		"a read-only draft": func(d draftCase) {
			d.freeze(frozenHistory, "--from", "side", "--profile", gateAnyCommand(d.World, d.name))
			d.is(d.MustDraftbox("exec", d.name, "--", "cat", "f"), "side\n")
			d.says(d.do("exec", "--", "touch", "f"), 1, "Read-only")
		},
		"no mount is written, and no hook runs": func(d draftCase) {
			out := filepath.Dir(d.Write(filepath.Join(d.Home, d.name+"-out", "mine"), "mine\n"))
			before := d.fingerprint(out)
			d.host(frozenHistory)
			d.Write(".git/hooks/post-checkout", "#!/bin/sh\necho hook >built\n")
			d.freeze(":", "--from", "side", "--mount", out+":/workspace/d:rw")
			d.is(d.inside("ls d; cat f built"), "mine\nside\n")
			d.is(d.fingerprint(out), before)
		},
		"a linked worktree": func(d draftCase) {
			main := d.Project
			d.host(frozenHistory + "; git worktree add -q " + main + "-linked side")
			d.Project += "-linked"
			d.host("echo dirty >f")
			before := d.fingerprint(main)
			d.freeze(":", "--from", "main")
			d.is(d.inside(state), "main main d f\n")
			d.changes("")
			d.says(d.do("rm"), 0)
			d.is(d.fingerprint(main), before)
		},
	})
}
