package e2e

import "testing"

func syncRebases(d draftCase) {
	d.create("echo old >h; git stash -q")
	d.inside(`git branch side $(git commit-tree -p HEAD -m side HEAD^{tree})
		sed -i 1s/.*/draft/ f; git commit -qam one --author 'Agent <a@example.com>'; git rm -q h; git commit -qm two; git tag mark
		echo stashed >g; git stash -q -m 'for later'
		echo staged >new; git add new; echo edit >>g; echo loose >loose`)
	d.host("sed -i 5s/.*/host/ f; git commit -qam host; git branch theirs; echo mine >mine")
	before := d.host(`git for-each-ref; git rev-parse HEAD; git --no-optional-locks status --porcelain`)
	d.says(d.do("sync"), 0, "rebased 2 commits")
	d.is(d.inside("git log --format='%an %s'; git show HEAD:f; cat g new"),
		"Test User two\nAgent one\nTest User host\nTest User Add files\ndraft\n2\n3\n4\nhost\ny\nedit\nstaged\n")
	d.is(d.inside("git status --porcelain"), " M g\nA  new\n?? loose\n?? mine\n")
	d.is(d.inside("git symbolic-ref HEAD"), d.host("git symbolic-ref HEAD"))
	d.is(d.inside("git show -s --format=%s side theirs mark; git show stash:g stash@{1}:h; git stash list | wc -l; git fsck --no-dangling"), "side\nhost\ntwo\nstashed\nold\n2\n")
	d.is(d.host(`git for-each-ref; git rev-parse HEAD; git --no-optional-locks status --porcelain`), before)

	d.host("git add mine; git commit -qm again")
	d.says(d.do("sync"), 0, "rebased 2 commits")
	d.says(d.do("apply", "--branch", "b"), 0, "2 new commits")
	d.is(d.host("git log --format=%s b"), "two\none\nagain\nhost\nAdd files\n")
}

func TestSyncRebasesCommits(t *testing.T) {
	files := map[string]string{"f": "1\n2\n3\n4\n5\n", "g": "y\n", "h": "z\n"}
	draftCases(t, map[string]func(draftCase){
		"a plain repository": func(d draftCase) { d.Repo(files); syncRebases(d) },
		"a linked worktree":  func(d draftCase) { d.Repo(files); d.intoLinkedWorktree(); syncRebases(d) },
		"a conflict in a commit changes nothing": func(d draftCase) {
			d.Repo(files)
			d.create("true")
			d.inside("echo draft >g; git commit -qam clash; echo y >g; git commit -qam back; touch new; git add new")
			d.host("echo host >g; git commit -qam host")
			const state = "git log --format=%H --all; git status --porcelain; git worktree list; cat g"
			before := d.inside(state)
			d.says(d.do("sync"), 1, "nothing was synced", "clash", "commits in \"g\"\n")
			d.is(d.inside(state), before)
		},
		"commits that the project has taken are dropped": func(d draftCase) {
			d.Repo(files)
			d.create("true")
			d.inside("echo 1 >g; git commit -qam one; echo 2 >g; git commit -qam two")
			d.says(d.do("apply"), 0)
			d.host("git commit -qam both")
			d.inside("echo 3 >h; git commit -qam three")
			d.says(d.do("sync"), 0, "rebased 1 commit")
			d.says(d.do("apply", "--branch", "b"), 0, "1 new commit")
			d.host("git merge -q b")
			d.says(d.do("sync"), 0, "rebased 0 commits")
			d.is(d.inside("git log --format=%s; git status --porcelain"), "three\nboth\nAdd files\n")
			d.says(d.do("rm"), 0)
		},
		"what is staged stays so": func(d draftCase) {
			d.Repo(map[string]string{"f": "1\n2\n3\n4\n5\n", "g": "y\n", ".env": "real\n"})
			d.create("true")
			d.inside("sed -i 1s/.*/staged/ f; git add f; git rm -q g; sed -i 1s/.*/later/ f")
			d.host("sed -i 5s/.*/host/ f; git commit -qam host")
			d.says(d.do("sync"), 0)
			d.is(d.inside("git status --porcelain; git show :f; cat f"), "MM f\nD  g\nstaged\n2\n3\n4\nhost\nlater\n2\n3\n4\nhost\n")
			d.inside("git checkout -q HEAD g; sed -i 5s/.*/clash/ f; git add f; sed -i 5s/.*/host/ f")
			d.host("sed -i 5s/.*/again/ f; git commit -qam again")
			d.says(d.do("sync"), 1, "nothing was synced", "staged", "commits in \"f\"\n")
		},
		"what the user had staged is not the draft's": func(d draftCase) {
			d.Repo(files)
			d.create("echo half >g; git add g")
			d.inside("touch 'né w'; git add 'né w'")
			d.host("echo whole >g; git commit -qam host")
			d.says(d.do("sync"), 0)
			d.is(d.inside("git status --porcelain -z; cat g"), "A  né w\x00whole\n")
		},
		"a branch of the draft's own, and what git has not finished": func(d draftCase) {
			d.Repo(files)
			d.create("true")
			d.inside("git checkout -qb work; echo 1 >g; git commit -qam one; git bisect start")
			d.host("echo 2 >h; git commit -qam host")
			d.says(d.do("sync"), 1, "middle of a", "bisect")
			d.inside("git bisect reset; git worktree add -q /tmp/other")
			d.says(d.do("sync"), 1, "worktree other")
			d.inside("git worktree remove /tmp/other")
			d.says(d.do("sync"), 0, "rebased 1 commit")
			d.is(d.inside("git branch --show-current; git log --format=%s; git log -1 --format=%s main; git status --porcelain"), "work\none\nhost\nAdd files\nhost\n")
		},
	})
}
