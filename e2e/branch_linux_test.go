package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// intoLinkedWorktree moves the case to a new worktree of its project.
func (d *draftCase) intoLinkedWorktree() {
	d.host("git worktree add -q " + d.Project + "-linked")
	d.Project += "-linked"
}

func branchRoundTrip(d draftCase, base string) {
	d.host("echo mine >>g; touch staged; git add staged")
	d.says(d.Draftbox("create", "--name", d.name, "--base", base), 0)
	d.says(d.do("apply", "--branch", "fix/x"), 1, "no commits", "git commit")
	d.inside("echo one >>f; git rm -q old; echo all: >Makefile; git add Makefile; git commit -qm one f old Makefile; git tag v1; git tag -d v1; echo left >left")
	d.host("touch later; git add later; git commit -qm host later")
	const state = `find . -name .git -prune -o -type f -printf '%p %s %i %C@\n'; cksum "$(git rev-parse --git-path index)"; git rev-parse HEAD`
	before := d.host(state)

	result := d.do("apply", "--branch", "fix/x")
	d.says(result, 0, "1 new commit", "check Makefile", "lacks uncommitted changes to left\n")
	d.is(result.Stdout, "git push -u origin fix/x\n")
	d.is(d.host("git show --format=%s --name-status fix/x"), "one\n\nA\tMakefile\nM\tf\nD\told\n")
	d.says(d.do("rm"), 1, "1 unapplied change")

	d.inside("git add left; git commit -qm two left")
	d.says(d.do("rm"), 1, "unapplied commits", "apply "+d.name+" --branch")
	d.says(d.do("stop"), 0)
	var made api.Branch
	d.CLI("apply", d.name, "--branch", "fix/x", "--json").JSON(&made)
	if made.Commits != 2 || made.Replaced != "" || len(made.Leftovers) > 0 || made.Elsewhere {
		d.t.Fatalf("got %+v", made)
	}
	d.is(d.host("git rev-parse fix/x; git fsck --no-dangling"), made.Commit+"\n")
	d.is(d.host(state), before)

	d.host("git branch -qD fix/x")
	d.says(d.do("rm"), 1, "unapplied commits")
	d.says(d.do("apply", "--branch", "fix/y"), 0)
	d.says(d.do("rm"), 0)
}

func TestBranch(t *testing.T) {
	files := map[string]string{"f": "x\n", "g": "y\n", "old": "z\n", ".gitignore": "*.log\n"}
	draftCases(t, map[string]func(draftCase){
		"a frozen base":                      func(d draftCase) { d.Repo(files); branchRoundTrip(d, "frozen") },
		"a live base":                        func(d draftCase) { d.Repo(files); branchRoundTrip(d, "live") },
		"a frozen base of a linked worktree": func(d draftCase) { d.Repo(files); d.intoLinkedWorktree(); branchRoundTrip(d, "frozen") },
		"a live base of a linked worktree":   func(d draftCase) { d.Repo(files); d.intoLinkedWorktree(); branchRoundTrip(d, "live") },
		"only its own commits are replaced unasked": func(d draftCase) {
			d.Repo(files)
			d.create("git remote add up /nowhere")
			d.inside("git commit -q --allow-empty -m one")
			for name, why := range map[string]string{"main": "checked out", "MAIN": "clashes", "main/x": "clashes", "a..b": "not a name", "-f": "not a name", "": ""} {
				d.says(d.do("apply", "--branch="+name), 1, why)
			}
			d.says(d.do("apply", "--branch", "b", "f"), 1, "takes no PATH")
			d.says(d.do("apply", "--sign"), 1, "need --branch")
			d.says(d.do("apply", "--branch", "b"), 0)
			d.inside("git commit -q --allow-empty --amend -m amended")
			d.is(d.do("apply", "--branch", "b").Stdout, "git push -u --force-with-lease up b\n")

			d.says(d.do("fork", d.name+"-fork"), 0)
			d.MustDraftbox("exec", d.name+"-fork", "--", "git", "commit", "-q", "--allow-empty", "--amend", "-m", "fork")
			d.says(d.Draftbox("apply", d.name+"-fork", "--branch", "b"), 1, "--force")

			d.host("git update-ref refs/heads/b $(git commit-tree -p b -m mine b^{tree})")
			d.says(d.do("apply", "--branch", "b"), 1, "commits that the draft lacks", "--force")
			d.is(d.host("git log -2 --format=%s b"), "mine\namended\n")
			d.says(d.do("apply", "--branch", "b", "--force"), 0, "no longer in its history")
			d.is(d.host("git log -1 --format=%s b"), "amended\n")
		},
		"work that the branch lacks keeps the sandbox": func(d draftCase) {
			d.Repo(files)
			d.create("echo s >f; git stash -q; echo t >f; git stash -q; git branch gone $(git commit-tree -m gone HEAD^{tree})")
			d.host("git branch -qD gone")
			d.inside("git commit -q --allow-empty -m one; echo more >f; git stash -q")
			d.says(d.do("apply", "--branch", "b"), 0, "in stashes")
			d.says(d.do("rm"), 1, "unapplied commits")
			d.inside("git stash pop -q; git update-index --assume-unchanged f")
			d.says(d.do("rm"), 1, "1 unapplied change")
			d.says(d.do("apply"), 0)
			d.says(d.do("rm"), 0)
		},
		"nothing but sound commits comes over": func(d draftCase) {
			d.Repo(files)
			canary := d.Project + "-canary"
			d.Write(".git/hooks/reference-transaction", "#!/bin/sh\ntouch "+canary+" 2>/dev/null\nexit 0\n")
			d.create("echo real >.env")
			const repository = "git for-each-ref; git count-objects -v"
			before := d.host(repository)
			d.inside(`tree=$(printf '100644 blob %s\t.GIT\n' $(git rev-parse HEAD:f) | git mktree); git update-ref HEAD $(git commit-tree -p HEAD -m bad $tree)`)
			d.says(d.do("apply", "--branch", "b"), 1, "hasDotgit")
			d.inside("git reset -q --soft HEAD^; echo fake >.env; git add .env; git commit -qm env; git rm -q .env; git commit -qm gone")
			d.says(d.do("apply", "--branch", "b"), 1, `".env", which is hidden`)
			d.is(d.host(repository), before)

			d.inside("git reset -q --hard HEAD~2; echo x >a.log; ln -s /etc out; git add -f a.log out; git commit -qm one; git tag v1; git config alias.x y")
			d.says(d.do("apply", "--branch", "b"), 0, "check a.log: the project ignores", "check out: this link leads out")
			d.is(d.host("git for-each-ref --format='%(refname)'; git config alias.x || test ! -e "+canary), "refs/heads/b\nrefs/heads/main\n")
		},
		"signing": func(d draftCase) {
			d.Repo(files)
			key := d.Project + "-key"
			d.create("git config gpg.format ssh; git config user.signingKey " + key + "; git config gpg.ssh.allowedSignersFile " + key + ".allowed")
			d.inside("echo 1 >f; git commit -qam one --author 'Agent <a@example.com>'")
			d.says(d.do("apply", "--branch", "b", "--sign"), 1, "git commit -S")
			d.host("ssh-keygen -q -t ed25519 -N '' -f " + key + `; echo "* $(cat ` + key + `.pub)" >` + key + ".allowed; git config gpg.ssh.program true")
			d.says(d.do("apply", "--branch", "b", "--sign"), 1, "runs no program that a project names")
			d.host("git config --unset gpg.ssh.program")
			d.says(d.do("apply", "--branch", "b", "--sign"), 0)
			first := strings.TrimSpace(d.host("git rev-parse b"))
			d.inside("echo 2 >f; git commit -qam two")
			d.is(d.do("apply", "--branch", "b", "--sign").Stdout, "git push -u origin b\n")
			d.is(d.host("git log --format='%G? %an %s' b; git rev-parse b^"), "G Test User two\nG Agent one\nN Test User Add files\n"+first+"\n")
			d.says(d.do("rm"), 0)
		},
		"no repository": func(d draftCase) {
			d.create("touch f")
			d.says(d.do("apply", "--branch", "b"), 1, "not made from a git repository")
		},
	})
}
