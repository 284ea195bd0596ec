package e2e

import (
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// gitCommitsInDraft commits in the project, whose repository lies in the folder repository.
func gitCommitsInDraft(d draftCase, repository string) {
	d.create("true")
	before := d.fingerprint(repository)
	got := d.inside("git status --porcelain; echo x >new; git add new; git commit -qm inside; git log -1 --format='%an %ae %s'; git status --porcelain")
	d.is(got, harness.GitName+" "+harness.GitEmail+" inside\n")
	d.changes("A\tnew\n")
	d.is(d.fingerprint(repository), before)
	d.says(d.do("apply"), 0, "commits stay in the sandbox")
	d.says(d.do("rm"), 1, "unapplied commits")
	d.says(d.do("discard"), 0)
	d.is(d.inside("git log -1 --format=%s; git status --porcelain"), "Add files\n?? new\n")
	d.says(d.do("rm"), 0)
}

func TestGitInADraft(t *testing.T) {
	files := map[string]string{"f": "x\n", "src/deep/g": "y\n"}
	onBothBases(t, map[string]func(draftCase){
		"a plain repository": func(d draftCase) {
			d.Repo(files)
			gitCommitsInDraft(d, ".git")
		},
		"a linked worktree": func(d draftCase) {
			d.Repo(files)
			main := d.Project
			d.Project += "-linked"
			d.Host("git", "worktree", "add", "-q", d.Project).In(main).Must()
			gitCommitsInDraft(d, main)
		},
		"a submodule": func(d draftCase) {
			d.Write(d.Project+"-origin/f", "x\n")
			d.Commit(d.Project + "-origin")
			d.Repo(files)
			d.host("git -c protocol.file.allow=always submodule add -q " + d.Project + "-origin sub; git commit -qm sub")
			super := d.Project
			before := d.fingerprint(super)
			result := d.Draftbox("run", "--", "git", "-C", "sub", "commit", "-q", "--allow-empty", "-m", "inside")
			d.says(result, 0, "kept sandbox", "commits")
			d.is(d.fingerprint(super), before)
			d.Project += "/sub"
			gitCommitsInDraft(d, super+"/.git")
		},
		"the host's status is unchanged during and after a run": func(d draftCase) {
			d.Repo(files)
			d.host("echo edit >>f; touch .env")
			const status = "git --no-optional-locks status --porcelain --ignored"
			before := d.host(status) + d.fingerprint(".")
			run := d.CLI("run", "--name", d.name, "--mount", d.Mkdir(d.Project+"-extra")+":/workspace/extra:ro", "--",
				"sh", "-ec", "git mv src lib; git commit -qam x; touch .git/index.lock; echo ready; cat").Start()
			run.Expect("ready")
			d.is(d.host(status)+d.fingerprint("."), before)
			run.CloseInput()
			d.says(run.Wait(), 0, "kept sandbox")
			d.is(d.host(status)+d.fingerprint("."), before)
			d.changes("A\tlib/deep/g\nD\tsrc/deep/g\n")
		},
		"live: a commit on the host shows no false changes": func(d draftCase) {
			d.Repo(files)
			d.create("true")
			for _, year := range []string{"2001", "2002"} {
				// With a time that is not the index's, `git diff` writes the index anew.
				d.host("touch -t " + year + "01010000 f")
				d.is(d.inside("git status --porcelain; git diff; git ls-files --debug f | grep -c \"mtime: $(stat -c %Y f):\""), "1\n")
				d.host("echo more >>f; touch " + year + "; git add .; git commit -qm " + year)
				d.is(d.inside("git status --porcelain; git log -1 --format=%s"), year+"\n")
			}
		},
		"live: a review outlives a commit on the host": func(d draftCase) {
			d.Repo(files)
			d.create("touch -t 200101010000 f")
			d.inside("git diff; echo y >new")
			review := d.CLI("apply", d.name, "-p").Start()
			review.ExpectStderr("+y")
			d.host("touch h; git add h; git commit -qm host")
			d.is(d.inside("git status --porcelain"), "?? new\n")
			review.Send("y\n")
			d.says(review.Wait(), 0)
			d.is(d.host("cat new"), "y\n")
		},
		"a staged change outlives a commit on the host": func(d draftCase) {
			d.Repo(files)
			d.create("true")
			d.inside("touch staged; git add staged")
			d.host("git commit -q --allow-empty -m host; touch f; git status")
			d.is(d.inside("git status --porcelain"), "A  staged\n")
			d.says(d.do("discard", ".git/index"), 0)
			d.is(d.inside("git status --porcelain"), "?? staged\n")
		},
		"a tracked hidden file stays out of commits": func(d draftCase) {
			d.Repo(map[string]string{".env": "real\n", "f": "x\n"})
			d.says(d.create("true"), 0, `git tracks the hidden ".env"`)
			d.host("touch h; git add h; git commit -qm host")
			for range 2 {
				d.is(d.inside("test ! -e .env; git status --porcelain; echo y >f; git commit -qam x; git show --format= --name-status"), "M\tf\n")
				d.says(d.do("discard"), 0)
			}
		},
		"config and hooks never run on the host": func(d draftCase) {
			d.Repo(map[string]string{".env": "real\n", "f": "x\n", ".gitattributes": "* filter=c diff=c\n"})
			canary := d.Project + "-canary"
			program := d.Write("program", "#!/bin/sh\ntouch "+canary+" 2>/dev/null\nexit 0\n")
			d.create(`for key in core.fsmonitor core.pager diff.external diff.c.textconv filter.c.clean filter.c.smudge; do git config $key ` + program + `; done
				for hook in post-index-change pre-commit reference-transaction; do cp program .git/hooks/$hook; done`)
			d.inside("echo y >f; echo y >g")
			for _, args := range [][]string{{"diff"}, {"diff", "--stat"}, {"apply", "f"}, {"discard"}, {"rm"}} {
				d.says(d.do(args[0], args[1:]...), 0)
			}
			if d.Exists(canary) {
				d.t.Fatal("the project's program ran on the host")
			}
			d.host("git status; test -e " + canary)
		},
		"a .git file that does not point back": func(d draftCase) {
			other := d.Project + "-other"
			d.Write(other+"/f", "private\n")
			d.Commit(other)
			d.says(d.create("echo 'gitdir: "+other+"/.git' >.git"), 0, "does not point back")
			d.inside("test ! -e " + other + "; if git log; then false; fi")
		},
	})
}
