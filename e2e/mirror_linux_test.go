package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// mirrorCase is a case whose sandbox has been opened.
type mirrorCase struct {
	draftCase
	dir string
}

func openMirror(d draftCase, flags ...string) mirrorCase {
	d.Repo(map[string]string{"f": "x\n", "src/g": "y\n", "src/h": "z\n", "Makefile": "all:\n", ".gitignore": "*.log\n"})
	d.Write(".env", "real\n")
	d.MustDraftbox(append([]string{"create", "--name", d.name}, flags...)...)
	return mirrorCase{d, strings.TrimSpace(d.MustDraftbox("open", d.name, "--print"))}
}

func (m mirrorCase) edit(script string) string {
	m.t.Helper()
	return m.host("cd " + m.dir + "; " + script)
}

// shows waits for a file without a word to the manager.
func (m mirrorCase) shows(path, want string) {
	m.t.Helper()
	m.Eventually(fmt.Sprintf("the mirror has %q in %s", want, path), func() bool {
		got, _ := os.ReadFile(m.dir + "/" + path)
		return string(got) == want
	})
}

func (m mirrorCase) held() (paths string) {
	var mirror api.Mirror
	m.CLI("open", m.name, "--json").JSON(&mirror)
	for _, h := range mirror.Held {
		paths += string(h.Path) + " "
	}
	return paths
}

const listFiles = `find . -mindepth 1 | LC_ALL=C sort | tr '\n' ' '`

func mirrorsBothWays(d draftCase, base string) {
	m := openMirror(d, "--base", base)
	project := d.fingerprint(".")
	d.is(m.edit(listFiles), "./.gitignore ./Makefile ./f ./src ./src/g ./src/h ")
	d.inside("rm src/h; echo noise >a.log; mkdir -p d/e; ln -s ../../f d/e/l; echo agent >f; chmod +x f; echo done >z")
	m.shows("z", "done\n")
	m.shows("d/e/l", "agent\n")
	d.is(m.held()+m.edit("test -x f; "+listFiles), "./.gitignore ./Makefile ./d ./d/e ./d/e/l ./f ./src ./src/g ./z ")

	// Only the mirror's own polling can get this to a run that has begun.
	run := d.CLI("exec", d.name, "--", "sh", "-c", "echo ready; until cat typed 2>/dev/null; do sleep 0.05; done").Start()
	run.Expect("ready")
	m.edit("echo live >.typed.swp; mv .typed.swp typed")
	run.Expect("live")
	run.Wait()

	m.edit("mv src lib; echo user >f; rm -r d; echo file >d; echo 'all: mine' >Makefile; rm z; mkdir z; ln -s ../f z/l")
	d.is(d.inside("test ! -e src; test -x f; cat lib/g f d Makefile z/l"), "y\nuser\nfile\nall: mine\nuser\n")
	d.says(d.do("stop"), 0)
	m.edit("echo stopped >lib/g; rm typed .gitignore")
	d.changes("D\t.gitignore\nM\tMakefile\nA\td\nM\tf\nA\tlib/g\nD\tsrc/g\nD\tsrc/h\nA\tz/l\n")
	d.is(d.inside("cat lib/g")+m.held(), "stopped\n")
	d.is(d.fingerprint("."), project)
	d.says(d.do("rm", "-f"), 0)
	d.host("test ! -e " + m.dir)
}

func TestMirror(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"a frozen base": func(d draftCase) { mirrorsBothWays(d, "frozen") },
		"a live base":   func(d draftCase) { mirrorsBothWays(d, "live") },
		"what could act on the host is held back": func(d draftCase) {
			m := openMirror(d)
			d.inside(`echo 'all: evil' >Makefile; mkdir -p .vscode sub/.GIT; echo {} >.vscode/tasks.json; touch sub/.GIT/config .env
				ln -s /etc out; ln -s out/passwd via; ln -s .git/config git; mkfifo pipe; ln -s later/x turns; git commit -qam x`)
			d.is(m.held(), ".env .vscode/tasks.json Makefile git out via ")
			d.is(m.edit("cat Makefile; "+listFiles), "all:\n./.gitignore ./.vscode ./Makefile ./f ./src ./src/g ./src/h ./sub ./turns ")
			d.inside("ln -s .. later")
			d.says(d.do("apply", "Makefile"), 0)
			d.is(m.held(), ".env .vscode/tasks.json git later out turns via ")
			d.is(m.edit("test ! -L turns; cat Makefile"), "all: evil\n")
			d.is(d.inside("readlink turns out; cat .vscode/tasks.json"), "later/x\n/etc\n{}\n")
		},
		"restore, discard and sync keep what was typed": func(d draftCase) {
			m := openMirror(d)
			d.MustDraftbox("snap", "create", d.name, "start")
			m.edit("echo typed >f")
			var restored api.RestoreResult
			d.CLI("snap", "restore", d.name, "start", "--json").JSON(&restored)
			m.shows("f", "x\n")
			d.MustDraftbox("snap", "restore", d.name, restored.Before.Name)
			m.shows("f", "typed\n")

			m.edit("echo second >f")
			var discarded api.DiscardResult
			d.CLI("discard", d.name, "--json").JSON(&discarded)
			m.shows("f", "x\n")
			d.MustDraftbox("snap", "restore", d.name, discarded.Snapshot)
			m.shows("f", "second\n")

			d.Write("src/g", "host\n")
			m.edit("echo third >f")
			d.says(d.do("sync"), 0)
			m.shows("src/g", "host\n")
			d.inside("test $(cat f) = third; echo agent >f")
			m.shows("f", "agent\n")
			d.is(m.edit("cat ../.replaced/*-f"), "typed\nsecond\nthird\n")
		},
		"rm and close refuse to lose an edit": func(d draftCase) {
			m := openMirror(d)
			m.edit("echo typed >f")
			d.says(d.do("rm"), 1, "1 unapplied change")
			d.says(d.do("apply"), 0)
			for _, name := range []string{".env", "notes.log"} {
				m.edit("echo typed >" + name)
				d.says(d.do("rm"), 1, name, m.dir)
				d.says(d.do("open", "--close"), 1, name)
				d.inside("test ! -e " + name)
				m.edit("rm " + name)
			}
			m.edit("rm -r *")
			d.changes("")
			m.shows("src/g", "y\n")
			m.edit("echo last >f")
			d.says(d.do("open", "--close"), 0)
			d.host("test ! -e " + m.dir)
			d.is(d.inside("cat f"), "last\n")
		},
		"a read-only draft": func(d draftCase) {
			m := openMirror(d, "--profile", "strict")
			m.edit("echo typed >f")
			d.changes("")
			d.says(d.do("rm"), 1, "read-only")
			m.shows("f", "typed\n")
		},
	})
}

func TestMirrorOutlivesTheManagerAndOpensTheEditor(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		log := w.Dir + "/opened"
		script := "#!/bin/sh\necho \"$(basename \"$0\") $*\" >>" + log + "\n"
		w.Setenv("VISUAL", `"`+w.Write(w.Home+"/my tools/code", script)+`" --wait -n`)
		d := draftCase{w, t, "work"}
		m := openMirror(d)
		d.says(d.do("open"), 0)
		apiWant(t, w.HTTP(w.Token("owner")).Do("POST", "/v1/sandboxes/work/mirror", apiObject{"launch": true}), 200)
		w.Eventually("the editor has opened twice", func() bool { return w.Read(log) == strings.Repeat("code -n "+m.dir+"\n", 2) })
		for editor, why := range map[string]string{w.Write("editor", script): "no program outside the project", "false": "failed"} {
			d.says(w.CLI("open", "work").Env("DRAFTBOX_EDITOR="+editor).Run(), 1, why, m.dir)
		}

		// Both sides change while no manager runs.
		w.MustDraftbox("exec", "work", "-d", "--", "sh", "-c", "until [ -e /tmp/go ]; do sleep 0.02; done; echo agent | tee f src/h; rm src/g; touch /tmp/done")
		d.inside("touch /tmp/here")
		tmp := strings.TrimSpace(d.host("dirname $(find " + w.Paths().Guest() + " -name here 2>/dev/null)"))
		manager := w.ManagerPID()
		if err := syscall.Kill(manager, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		w.Eventually("the manager is gone", func() bool { return syscall.Kill(manager, 0) != nil })
		m.edit("echo user >f; echo user >src/g; rm src/h; touch " + tmp + "/go")
		w.Eventually("the sandbox has written", func() bool { return w.Exists(tmp + "/done") })
		w.Endpoint()
		m.shows("f", "agent\n")
		m.shows("src/h", "agent\n")
		d.is(m.held(), "f.mirror-conflict ")
		d.is(d.inside("cat f f.mirror-conflict src/g"), "agent\nuser\nuser\n")
	})
}
