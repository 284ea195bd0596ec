//go:build linux && wine

package wine_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// asGitForWindows leaves a checkout with no execute bits, links as plain files, and CRLF.
const asGitForWindows = `
git init -q -b main; mkdir src; ln -s src lib; ln -s notes.txt latest
printf '#!/bin/sh\necho ran\n' >tool; chmod +x tool; echo 'tool eol=lf' >.gitattributes
echo one >notes.txt; echo name >src/name.txt; echo old >old.txt
git config user.name Zoe; git config user.email zoe@example.com; git add -A; git commit -qm first
for setting in filemode=false symlinks=false ignorecase=true autocrlf=true; do git config core.${setting%=*} ${setting#*=}; done
git ls-files | xargs rm; git checkout -q .; chmod -x tool
`

func TestWindowsAgainstALinuxGuest(t *testing.T) {
	w := newWorld(t)
	for _, s := range []struct {
		name     string
		scenario func(*world)
	}{
		{"run", runs}, {"apply", appliesAndUndoes}, {"names", refusesNames}, {"worktree", commitsInAWorktree},
		{"files", copiesAndMounts}, {"console", hasATerminal}, {"restart", survivesARestart},
	} {
		t.Run(s.name, func(t *testing.T) { s.scenario(w.in(t, `C:\My Projects\`+s.name)) })
	}
}

func runs(w *world) {
	w.sh("mkdir Sub; echo hello >Sub/a.txt; echo key >.env")
	cmd := w.command("run", "--project", `c:/MY PROJECTS/run`, "--workdir", `C:\My Projects\run\Sub`, "--env", "mixed_case", "--",
		"sh", "-c", `pwd; cat a.txt -; ls -A ..; echo $mixed_case; exit 7`)
	cmd.Stdin, cmd.Env = strings.NewReader("a\r\n\x1ab\n"), append(cmd.Env, "Mixed_Case=passed")
	r, err := capture(cmd)
	check(w.T, err)
	if w.equal("the run's output", r.stdout, "/workspace/Sub\nhello\na\r\n\x1ab\nSub\npassed\n"); r.code != 7 {
		w.Errorf("it ended with %d: %s", r.code, r.stderr)
	}
	w.refuses("system folder", "create", "--project", `C:\Windows\System32`)
	w.refuses("Draftbox's own folder", "create", "--project", strings.ToUpper(w.home))
	w.ok("doctor")
}

func appliesAndUndoes(w *world) {
	const state = `find . -path ./.git -prune -o -type f -print | sort | while read -r f; do echo "$f $(cat "$f")"; done`
	w.sh(asGitForWindows)
	before := w.sh(state)
	w.ok("create", "--name", "shop")
	w.equal("the checkout inside", w.inside("shop", "git status --porcelain; ./tool; cat lib/name.txt; stat -c %a notes.txt src"), "ran\nname\r\n644\n755\n")
	w.equal("the diff of an untouched draft", w.ok("diff", "shop").stdout, "")
	w.equal("a subfolder", w.in(w.T, w.dir+`\src`).inside("shop", "pwd"), "/workspace/src\n")

	long := strings.Repeat("a folder with a long name/", 12) + "file"
	w.inside("shop", `echo 'echo more' >>tool; rm old.txt lib; ln -sf tool latest; mv src/name.txt src/Name.txt; chmod +x notes.txt; umask 77
		mkdir -p "$(dirname '`+long+`')"; echo deep >'`+long+`'`)
	w.equal("the changes", w.ok("diff", "shop", "--name-status").stdout,
		"A\t"+long+"\nM\tlatest\nD\tlib\nM\tnotes.txt\nD\told.txt\nA\tsrc/Name.txt\nD\tsrc/name.txt\nM\ttool\n")
	if patch := w.ok("diff", "shop", `.\tool`).stdout; strings.Contains(patch, "new mode") || !strings.Contains(patch, "+echo more") {
		w.Errorf("the patch is:\n%s", patch)
	}
	if said := w.ok("apply", "shop").stderr; !strings.Contains(said, "git add --chmod=+x") {
		w.Errorf("apply says:\n%s", said)
	}
	w.equal("the project", w.sh(`ls . src; cat latest '`+long+`'; git diff --summary -- tool latest`),
		".:\na folder with a long name\nlatest\nnotes.txt\nsrc\ntool\n\nsrc:\nName.txt\ntooldeep\n")
	w.equal("the changes after the apply", w.ok("diff", "shop", "--name-status").stdout, "")
	w.ok("undo", "shop")
	w.equal("the project after the undo", w.sh(state), before)

	w.ok("snap", "create", "shop", "one")
	w.ok("discard", "shop")
	w.sh("echo two >>notes.txt")
	w.ok("sync", "shop")
	w.equal("the synced draft", w.inside("shop", "./tool; git status --porcelain 2>/dev/null"), "ran\n M notes.txt\n")
}

func refusesNames(w *world) {
	w.sh("echo kept >kept.txt; mkdir Secrets; echo key >Secrets/key; echo 'hide: [secrets/]' >draftbox.yaml")
	w.ok("create", "--name", "names")
	w.equal("what is not hidden", w.inside("names", "ls"), "draftbox.yaml\nkept.txt\n")
	w.inside("names", `mkdir 'what?' GIT~1; touch 'what?/a' GIT~1/config a:b 'a\b' nul.txt kept.txt. KEPT.TXT twin Twin; echo new >fine.txt
		ln -s fine.txt link; ln -s //server/share far`)
	for path, why := range map[string]string{
		"what?": "cannot hold", "kept.txt.": "ends in a dot", "KEPT.TXT": "one name", "link": "Developer Mode", "far": "mean something else",
	} {
		w.refuses(why, "apply", "names", "fine.txt", path)
	}
	w.refuses("nothing was changed", "apply", "names")
	w.equal("the project", w.sh("ls -A; cat kept.txt"), "Secrets\ndraftbox.yaml\nkept.txt\nkept\n")
	w.ok("apply", "names", "fine.txt")
	w.equal("what was chosen", w.sh("cat fine.txt"), "new\n")
}

func commitsInAWorktree(w *world) {
	w.sh("mkdir main; cd main;" + asGitForWindows + `git worktree add -q ../side; chmod -x ../side/tool
		echo 'gitdir: C:/My Projects/worktree/main/.git/worktrees/side' >../side/.git
		echo 'C:/My Projects/worktree/side/.git' >.git/worktrees/side/gitdir`)
	w = w.in(w.T, w.dir+`\side`)
	w.ok("create", "--name", "side")
	w.equal("git inside", w.inside("side", "git status --porcelain; ./tool; rm old.txt; git commit -qam second; git log --format=%s; git worktree prune -nv"), "ran\nsecond\nfirst\n")
	w.equal("the changes", w.ok("diff", "side", "--name-status").stdout, "D\told.txt\n")
}

func copiesAndMounts(w *world) {
	w.sh("mkdir project 'my data' out; echo data >'my data/d.txt'; echo 'echo copied' >go.sh")
	dir := w.dir
	w = w.in(w.T, dir+`\project`)
	w.ok("create", "--name", "files", "--mount", dir+`\my data:/mnt/d:ro`, "--mount", `..\out:/mnt/out:rw`)
	w.ok("cp", dir+`\go.sh`, "files:go.sh")
	w.equal("the files inside", w.inside("files", "./go.sh; cat /mnt/d/d.txt; echo made >/mnt/out/made; echo built >app"), "copied\ndata\n")
	w.ok("cp", "files:app", dir+`\copy`)
	w.ok("promote", "files", "--artifact", "app", "--to", dir+`\new folder`)
	w.equal("the files outside", w.sh("cat ../out/made ../copy '../new folder/app'"), "made\nbuilt\nbuilt\n")
	mirror := w.in(w.T, strings.TrimSpace(w.ok("open", "files", "--print").stdout))
	w.equal("the mirror", mirror.sh("cat app; echo edited >app"), "built\n")
	w.ok("open", "files", "--close")
	w.equal("the edit", w.inside("files", "cat app"), "edited\n")
}

func hasATerminal(w *world) {
	w.ok("create", "--name", "console")
	for _, c := range []struct {
		flag, script, ready, want string
		act                       func(terminal *os.File, cmd *exec.Cmd)
	}{
		// No key waits for Enter. Wine drops a raw Ctrl-C.
		{"-t", `size=$(stty size | tr ' ' x); stty raw -echo; echo size:$size; echo keys:$(head -c 4 | od -An -tx1 | tr -d ' '); exit 3`,
			"size:31x101", "keys:611ac3a9", func(terminal *os.File, _ *exec.Cmd) { _, _ = io.WriteString(terminal, "a\x1aé") }},
		// Wine turns the signal into the console's Ctrl-C event.
		{"-T", `trap 'echo interrupted; exit 3' INT; echo waiting; sleep 60 & wait`,
			"waiting", "interrupted", func(_ *os.File, cmd *exec.Cmd) { _ = cmd.Process.Signal(os.Interrupt) }},
	} {
		cmd := w.command("exec", "console", c.flag, "--", "sh", "-c", c.script)
		terminal, shown := giveConsole(w.T, cmd)
		cmd.Stdout, cmd.Stderr = cmd.Stdin.(*os.File), cmd.Stdin.(*os.File)
		check(w.T, cmd.Start())
		w.Cleanup(func() { _ = cmd.Process.Kill() })
		shown.await(w.T, c.ready)
		c.act(terminal, cmd)
		shown.await(w.T, c.want)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
			w.Errorf("with %s it ended with %v", c.flag, cmd.ProcessState)
		}
	}
}

func survivesARestart(w *world) {
	w.ok("create", "--name", "kept")
	w.inside("kept", "echo draft >file")
	w.ok("shutdown")
	w.equal("the draft", w.ok("exec", "kept", "--", "cat", "file").stdout, "draft\n")
	w.ok("audit", "verify")
	w.ok("rm", "-f", "kept")
}
