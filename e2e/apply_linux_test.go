package e2e

import (
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestApplyRefusesWhatTheHostChanged(t *testing.T) {
	cases := map[string]func(draftCase){}
	for name, c := range map[string]struct{ inside, host, why string }{
		"edited":                     {"echo draft >f", "echo host >f", `"f" was changed`},
		"edited, keeping the mtime":  {"echo draft >f", "touch -r f .t; echo BASE >f; touch -r .t f", `"f" was changed`},
		"replaced":                   {"echo draft >f", "echo host >t; mv t f", `"f" was changed`},
		"deleted":                    {"echo draft >f", "rm f", `"f" was deleted`},
		"made":                       {"echo draft >n", "echo host >n", `"n" was made`},
		"edited, and deleted inside": {"rm f", "echo host >f", `"f" was changed`},
		"beneath a deleted folder":   {"rm -r d", "echo host >d/e/g", `"d/e/g" was changed`},
		"moved away":                 {"echo draft >d/e/g", "mv d moved", `"d/e/g" was deleted`},
		"moved into place":           {"mkdir -p n/e; echo draft >n/e/g", "mv d n", `"n/e/g" was made`},
		"swapped for its like":       {"rm -r d", "mv d old; mv twin d", `"d/e/g" was changed`},
		"made a link out":            {"echo draft >d/e/g", "mv d ../out-$$; ln -s ../out-$$ d", `"d" was changed`},
		"made a link into .git":      {"echo draft >d/config", "mkdir .git; rm -r d; ln -s .git d", `"d" was changed`},
	} {
		cases[onLive+name] = func(d draftCase) {
			d.create("mkdir -p d/e twin/e; echo base | tee f d/e/g twin/e/g")
			d.inside("echo harmless >a; " + c.inside)
			d.host(c.host)
			before := d.fingerprint(".")
			d.says(d.do("apply"), 1, "nothing was applied", c.why, "hint:")
			d.is(d.fingerprint("."), before)
			d.is(d.do("apply", "a").Stdout, "A\ta\n")
		}
	}
	for name, host := range map[string]string{"a link out": "mv d ../out-$$; ln -s ../out-$$ d", "a link into .git": "mkdir .git; rm -r d; ln -s .git d"} {
		for _, inside := range []string{"echo draft >d/e/g", "echo draft >d/config"} {
			cases["made "+name+" after "+inside] = func(d draftCase) {
				d.create("mkdir -p d/e; echo base >d/e/g")
				d.inside(inside)
				d.host(host)
				before := d.fingerprint(".") + d.fingerprint("d/")
				d.says(d.do("apply"), 1, "nothing was applied", "on the host", "hint:")
				d.is(d.fingerprint(".")+d.fingerprint("d/"), before)
			}
		}
	}
	draftCases(t, cases)
}

func TestApplyAndTheLiveBase(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"live: host edits show before each run": func(d draftCase) {
			d.create("mkdir d; echo 1 | tee edited replaced deleted d/f")
			d.is(d.inside("cat edited replaced deleted d/f; test ! -e made"), "1\n1\n1\n1\n")
			d.host("echo 2 >>edited; echo 3 >t; mv t replaced; rm -r deleted d; echo 4 >made; mkdir d; echo 5 >d/g; touch .env")
			d.is(d.inside("cat edited replaced made d/*; test ! -e deleted -a ! -e d/f -a ! -e .env"), "1\n2\n3\n4\n5\n")
			d.changes("")
		},
		"live: applied content becomes the base": func(d draftCase) {
			d.create("echo 0 >f; ln f twin")
			for _, edit := range []string{"echo 1 >>f; echo 1 >new; ln new linked", "echo 2 >>f; echo 2 >>twin"} {
				d.inside(edit)
				d.says(d.do("apply"), 0)
				d.changes("")
			}
			d.is(d.host("cat f twin; echo host | tee f new linked >/dev/null"), "0\n1\n2\n0\n2\n")
			d.is(d.inside("cat f new linked"), "host\nhost\nhost\n")
			d.changes("")
			// What was applied once is a change again, now that the host has moved on.
			d.inside("printf '0\n1\n2\n' >f")
			d.changes("M\tf\n")
		},
		"live: a busy sandbox keeps its copy until an apply finds it idle": func(d draftCase) {
			d.create("echo 0 >f")
			d.inside("echo 1 >f")
			d.says(d.do("exec", "-d", "--", "sleep", "infinity"), 0)
			d.says(d.do("apply"), 0)
			d.host("echo host >f")
			d.changes("")
			d.says(d.do("stop"), 0)
			d.says(d.do("apply"), 0, "nothing to apply")
			d.is(d.inside("cat f"), "host\n")
		},
		"live: both ways out of a conflict work": func(d draftCase) {
			d.create("echo base | tee mine theirs")
			d.inside("echo draft | tee mine theirs")
			d.host("echo host | tee mine theirs")
			d.says(d.do("apply"), 1, "draftbox discard "+d.name+" PATH", "draftbox diff "+d.name+" PATH | git apply")
			d.says(d.do("discard", "mine"), 0)
			d.host("draftbox diff " + d.name + " theirs | git apply")
			d.says(d.do("apply"), 0)
			d.inside("echo more | tee -a mine theirs")
			d.says(d.do("apply"), 0)
			d.is(d.host("cat mine theirs"), "host\nmore\ndraft\nmore\n")
		},
	})
}

func TestApplyHasOneDoor(t *testing.T) {
	onBothBases(t, map[string]func(draftCase){
		"nothing under .git": func(d draftCase) {
			d.Repo(map[string]string{"f": "x"})
			d.create("git init -q inner")
			before := d.fingerprint(".")
			d.inside(`echo x >.git/hooks/pre-commit; rm .git/HEAD; rm -r inner
				for name in .GIT '.git ' .git. git~1 "$(printf '.g\342\200\214it')" sub/.git; do mkdir -p "$name"; echo x >"$name/config"; done`)
			d.changes("")
			d.says(d.do("apply"), 0, "nothing under .git is applied")
			d.MustDraftbox("allow", d.name, "cmd:rm -r .git")
			d.inside("mv .git gone; rm -rf gone; echo 'gitdir: elsewhere' >.git")
			d.says(d.do("apply", ".git"), 0, "nothing under .git is applied")
			d.is(d.fingerprint("."), before)
		},
		"the base's ignore rules decide": func(d draftCase) {
			d.Repo(map[string]string{"tracked.log": "old\n", "out/tracked": "old\n"})
			d.create("printf '*.log\nout/\n' >.gitignore; echo mine | tee a.log b.log out/mine")
			d.inside("echo '*.txt' >.gitignore; echo new | tee tracked.log out/tracked a.log c.log out/new n.txt; rm b.log out/mine")
			d.changes("M\t.gitignore\nA\tn.txt\nM\tout/tracked\nM\ttracked.log\n")
			d.says(d.do("apply"), 0, "5 git-ignored files")
			d.is(d.host("cat a.log b.log out/* tracked.log; test ! -e c.log"), "mine\nmine\nmine\nnew\nnew\n")
		},
		"hidden files outlive their folder": func(d draftCase) {
			d.create("mkdir -p d/e; echo real | tee d/key d/e/.env d/f; echo 'hide: [key]' >draftbox.yaml")
			d.inside("rm -r d; echo file >d")
			d.says(d.do("apply"), 0, "d/key: it is hidden", "d/e/.env: it is hidden", "must stay")
			d.is(d.host("cat d/key d/e/.env; test ! -e d/f"), "real\nreal\n")
		},
		"links are replaced and never followed": func(d draftCase) {
			outside := filepath.Dir(d.Write(d.Project+"-outside/canary", "canary"))
			d.Repo(map[string]string{"f": "x"})
			d.create("ln -s " + outside + " out; ln -s " + outside + "/canary file; ln -s .git git")
			before := d.fingerprint(outside) + d.fingerprint(".git")
			d.inside("echo x >git/through; rm out file git; mkdir out git; echo new | tee out/canary file git/config")
			d.says(d.do("apply"), 0)
			d.is(d.host("cat out/canary file git/config; find . -type l"), "new\nnew\nnew\n")
			d.is(d.fingerprint(outside)+d.fingerprint(".git"), before)
		},
	})
}

func TestApplyFinishesAfterTheManagerIsKilled(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		d := draftCase{w, t, "cut"}
		d.create("echo old >0")
		staging := func() bool {
			found, _ := filepath.Glob(w.Path(".draftbox-apply-*"))
			return len(found) > 0
		}
		// An apply may be over before the kill lands.
		w.Eventually("a kill cuts an apply short", func() bool {
			d.inside("for i in $(seq 0 300); do echo $i >>$i; done")
			manager, apply := w.ManagerPID(), w.CLI("apply", d.name).Start()
			w.Eventually("the apply stages", func() bool { return staging() || apply.Ended() })
			w.Kill(manager)
			apply.Wait()
			return staging()
		})
		view := d.inside("ls -A; cat *")
		if staging() {
			t.Fatal("the staging folder outlived a restart")
		}
		d.says(d.do("apply"), 0)
		d.is(d.host("ls -A; cat *"), view)
		d.changes("")
		d.inside("for i in $(seq 0 300); do echo again >>$i; done")
		d.says(d.do("apply"), 0)
	})
}
