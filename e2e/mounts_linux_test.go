package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// mount runs a script on the host, and then makes the sandbox with these mounts.
func (d draftCase) mount(script string, mounts ...string) harness.Result {
	d.t.Helper()
	d.host(script)
	args := []string{"create", "--name", d.name}
	for _, m := range mounts {
		args = append(args, "--mount", m)
	}
	result := d.Draftbox(args...)
	d.says(result, 0)
	return result
}

// meanwhile has the host run a script in the middle of a run, whose own script comes after it.
func (d draftCase) meanwhile(host, inside string) harness.Result {
	d.t.Helper()
	return d.Host("sh", "-ec", `mkfifo "$HOME/$0.fifo"; trap 'rm "$HOME/$0.fifo"' EXIT
		{ read began <"$HOME/$0.fifo"; sh -ec "$1"; echo; } | draftbox exec "$0" -- sh -ec "echo; read go; $2" 1<>"$HOME/$0.fifo"`, d.name, host, inside).Run()
}

func (d draftCase) awaitFile(path, content string) {
	d.t.Helper()
	d.Eventually(path+" is written back", func() bool { return d.Exists(path) && d.Read(path) == content })
}

func TestMounts(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"the profile report-job": func(d draftCase) {
			d.Mkdir("out")
			d.WriteAll(map[string]string{"job.yaml": hostJobProfile, ".gitignore": "out\n", "src/main.py": `open("/workspace/out/report", "w").write("done")`})
			d.says(d.Draftbox("run", "--machine", d.LimitingMachine(), "--profile", "./job.yaml"), 0)
			d.is(d.host("ls -A out; cat out/report"), "report\ndone")
			if left := d.MustDraftbox("ls"); strings.Contains(left, d.name+"-") {
				d.t.Errorf("the sandbox was kept: %s", left)
			}
		},
		"ro shows the host's edits by the next run": func(d draftCase) {
			d.mount(`mkdir -p data/sub data/was; echo 1 >data/a; echo 1 >data/sub/gone; echo 1 >data/was/x; echo '*' >data/.gitignore; echo 1 >one; echo s >data/.env`,
				"data:/mnt/data:ro", "one:/workspace/in/one:ro")
			if d.Remote() {
				d.is(d.inside("ls -A /mnt/data"), ".gitignore\na\nsub\nwas\n")
			}
			d.is(d.inside("sleep 600 & cat /mnt/data/a in/one; ! touch /mnt/data/b in/one 2>/dev/null"), "1\n1\n")
			d.host("echo 2 >data/a; rm -r data/sub data/was; echo 3 >data/was; mkdir data/new; ln -s ../a data/new/l; echo 4 >one")
			const look = "cd /mnt/data; ls; cat a was new/l /workspace/in/one; ! touch a 2>/dev/null; ! touch /workspace/in/one 2>/dev/null"
			d.is(d.inside(look), "a\nnew\nwas\n2\n3\n2\n4\n")
			d.says(d.do("stop"), 0)
			d.host("echo 5 >data/a")
			d.is(d.inside(look), "a\nnew\nwas\n5\n3\n5\n4\n")
			d.changes("")
		},
		"rw is on the host when the run has ended": func(d draftCase) {
			d.mount(`mkdir -p out/dir/deep out/moved; echo '*' >out/.gitignore; for f in out/edit out/gone out/dir/deep/f out/moved/f one; do echo 1 >$f; done
				git init -q out/repo`, "out:/workspace/out:rw", "one:/mnt/one:rw")
			d.inside(`cd out; echo 2 >>edit; chmod 755 edit; rm -r gone dir; echo 3 >dir; mv moved there; mkdir -p new/empty; echo 4 >new/f; ln -s f new/l
				head -c 3000000 /dev/zero >big; echo 5 >/mnt/one; ! touch repo/.git/x 2>/dev/null; ! mv repo other 2>/dev/null`)
			d.is(d.host("cd out; ls -A . new; cat edit dir there/f new/l ../one; stat -c '%a %s' edit big; find . ! -user $(id -u)"),
				".:\n.gitignore\nbig\ndir\nedit\nnew\nrepo\nthere\n\nnew:\nempty\nf\nl\n1\n2\n3\n1\n4\n5\n755 4\n644 3000000\n")
			before := d.fingerprint("out")
			d.inside("true")
			d.is(d.fingerprint("out"), before)
			// Each side goes on from what the other did.
			d.host("echo 6 >>out/edit; rm out/big; echo 7 >out/gone; echo 8 >>one; git init -q out/late")
			d.is(d.inside("cd out; cat edit gone /mnt/one; test ! -e big; test -f late/.git/HEAD; echo 9 >>edit; rm -r new gone"), "1\n2\n6\n7\n5\n8\n")
			d.is(d.host("ls out; cat out/edit"), "dir\nedit\nlate\nrepo\nthere\n1\n2\n6\n9\n")
			d.changes("")
			d.says(d.do("rm"), 0)
		},
		"rw takes a detached run's writes, a copy, and a stopped server's last": func(d draftCase) {
			d.mount("mkdir out; echo c >copied", "out:/out:rw")
			d.MustDraftbox("exec", d.name, "-d", "--", "sh", "-c", "echo d >/out/detached")
			d.awaitFile("out/detached", "d\n")
			d.MustDraftbox("cp", "copied", d.name+":/out/copied")
			d.awaitFile("out/copied", "c\n")
			const server = `mkfifo /tmp/$0; sh -c "trap 'echo s >/out/$0; exit' TERM; echo >/tmp/$0; sleep 600 & wait" >/dev/null 2>&1 & read up </tmp/$0`
			d.MustDraftbox("exec", d.name, "--", "sh", "-c", server, "stop")
			d.says(d.do("stop"), 0)
			d.is(d.Read("out/stop"), "s\n")
			if d.Remote() {
				d.MustDraftbox("exec", d.name, "--", "sh", "-c", server, "rm")
				d.says(d.do("rm", "-f"), 0)
				d.is(d.Read("out/rm"), "s\n")
			}
		},
		"snapshots and forks leave mounts alone": func(d draftCase) {
			d.mount("mkdir out; echo 1 >out/f", "out:/out:rw")
			d.MustDraftbox("snap", "create", d.name, "early")
			d.inside("echo 2 >/out/f; touch draft")
			d.MustDraftbox("snap", "restore", d.name, "early")
			d.is(d.inside("cat /out/f; ls"), "2\nout\n")
			d.MustDraftbox("fork", d.name+"@early", d.name+"-fork")
			d.MustDraftbox("exec", d.name+"-fork", "--", "sh", "-c", "echo 3 >>/out/f")
			d.MustDraftbox("gc")
			d.is(d.inside("cat /out/f")+d.Read("out/f"), "2\n3\n2\n3\n")
		},
		onRemote + "what the host changed meanwhile stays": func(d draftCase) {
			d.mount("mkdir out; seq 9 >out/both; echo 1 >out/deleted", "out:/out:rw")
			d.says(d.meanwhile("sed -i s/1/host/ out/both; echo host >out/deleted; echo host >out/made",
				"cd /out; sed -i s/9/box/ both; rm deleted; echo box >made; echo box >free"),
				0, `"/out/both" (it was changed on the host)`, `"/out/made" (it was made on the host)`, `the host keeps "deleted"`)
			d.is(d.host("cd out; grep -h '[a-z]' both deleted made free"), "host\nhost\nhost\nbox\n")
			d.says(d.do("rm"), 1, "/out/both", "rm -f")
			d.says(d.do("stop"), 0, "not written back", "/out/both")
			d.says(d.do("mount", "--ro", "out:/out"), 1, "/out/both")
			d.is(d.inside("cd /out; grep -h '[a-z]' both deleted made"), "box\nhost\nbox\n")
			// One goes to the sandbox's side, and one to the host's.
			d.MustDraftbox("cp", d.name+":/out/made", "out/made")
			d.inside("rm /out/both")
			d.is(d.inside("cd /out; grep -h '[a-z]' both made"), "host\nbox\n")
			d.says(d.do("rm"), 0)
		},
		onRemote + "hidden files and .git go neither way": func(d draftCase) {
			data := filepath.Join(d.Home, d.name+"-data")
			d.WriteAll(map[string]string{data + "/deep/.env": "mount" + "secret", ".env": "x"})
			made := d.mount("git init -q "+data+"; git -C "+data+" remote add o https://me:mountsecret@example.com/r", data+":/data:rw")
			d.says(made, 0, `lacks the hidden "deep/.env"`)
			d.host("git -C " + data + " remote add p https://me:mountsecret@example.com/s")
			d.is(d.inside("cd /data; git remote; ls -A deep"), "o\np\n")
			d.is(d.Holding("mountsecret"), "")
			d.says(d.do("exec", "--", "sh", "-c", "cd /data; echo box >deep/.env; mkdir -p r/.git; touch r/.git/config fine; mkfifo pipe"),
				0, `"/data/deep/.env" (it is hidden`, `"/data/r/.git" (nothing under .git`)
			d.is(d.host("cd "+data+"; ls; cat deep/.env"), "deep\nfine\nmountsecret")
			d.says(d.do("rm"), 1, "rm -f")
			d.says(d.do("rm", "-f"), 0)
			d.says(d.Draftbox("run", "--mount", ".env:/mnt/env:ro", "--", "true"), 125, "hidden files never leave")
			d.says(d.Draftbox("run", "--mount", data+"/.git/config:/mnt/config:ro", "--", "true"), 125, "credentials")
			d.says(d.Draftbox("run", "--rm", "--name", d.name, "--mount", data+":/data:rw", "--", "touch", "/data/.env"), 0, "kept sandbox")
			d.is(d.inside("ls /data/.env"), "/data/.env\n")
		},
		onRemote + "no link leads a write out": func(d draftCase) {
			d.mount("mkdir -p out/dir a/b/c canary/c", "out:/out:rw", "a:/a:rw", "a/b/c:/c:rw")
			d.says(d.meanwhile("rmdir out/dir; ln -s ../canary out/dir", "touch /out/dir/f"), 0, "/out/dir/f")
			d.says(d.do("exec", "--", "sh", "-ec", "rm -r /a/b; ln -s ../canary /a/b; touch /c/f"), 0, "a link is in its way")
			d.is(d.host("find canary"), "canary\ncanary/c\n")
		},
		onRemote + "what is not back outlives a ttl": func(d draftCase) {
			d.host("mkdir out")
			for _, name := range []string{d.name, d.name + "-plain"} {
				d.Eventually("a write before the end", func() bool {
					file := map[bool]string{true: "/out/.env", false: "/out/plain"}[name == d.name]
					d.Draftbox("rm", "-f", name)
					return d.Draftbox("run", "--keep", "--name", name, "--ttl", "3s", "--mount", "out:/out:rw", "--", "touch", file).Code == 0
				})
			}
			d.Eventually("the later one's end", func() bool { return d.Draftbox("inspect", d.name+"-plain").Code != 0 })
			if got := d.MustDraftbox("inspect", d.name); !strings.Contains(got, "/out/.env") || !d.Exists("out/plain") {
				d.t.Errorf("got %s", got)
			}
		},
		onRemote + "a project beneath usr": func(d draftCase) {
			d.says(d.Draftbox("create", "--project", "/usr/share"), 1, "own /usr")
		},
		onRemote + "a mount has a size": func(d draftCase) {
			d.host("mkdir ../" + d.name + "-huge; truncate -s 9G ../" + d.name + "-huge/f")
			d.says(d.Draftbox("run", "--mount", "../"+d.name+"-huge:/mnt/huge", "--", "true"), 125, "8 GiB")
		},
	})
}

func TestWriteBackOutlivesCrashes(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithFaults(), harness.WithStandIn())
	d := draftCase{w, t, "box"}
	d.mount("mkdir out; echo 0 >out/a; echo 0 >out/b", "out:/out:rw")
	for _, label := range []string{"writeback.begin", "apply.moving"} {
		manager := w.ManagerPID()
		w.KillAt(harness.Step{Label: label}, func() {
			d.do("exec", "-d", "--", "sh", "-c", "echo $0 >/out/a; echo $0 >/out/b", label)
			w.Eventually("the manager's death", func() bool { return !harness.Alive(manager) })
		})
		w.Endpoint()
		w.Eventually("the write-back is made up for", func() bool {
			return w.Shell("ls -A out; cat out/*").Run().Stdout == "a\nb\n"+label+"\n"+label+"\n"
		})
	}

	// The host's edit has reached the sandbox unrecorded, and the host takes it back.
	d.host("cp -p out/b kept; echo edit >out/b")
	w.KillAt(harness.Step{Label: "follow.sent"}, func() { d.do("exec", "--", "true") })
	d.host("cp -p kept out/b")
	d.says(d.do("exec", "--", "true"), 0, `"/out/b"`)
	d.inside("rm /out/b")
	d.is(d.inside("cat /out/b")+d.Read("out/b"), "apply.moving\napply.moving\n")

	// A stand-in keeps the host's boot, so the mark is made to be another's.
	var sandbox api.Sandbox
	w.CLI("inspect", d.name, "--json").JSON(&sandbox)
	d.inside("echo new >/out/c")
	w.MustDraftbox("machine", "stop", api.MachineLima, "--force")
	d.host("cd " + filepath.Join(w.StandIn().Guest(), "sandboxes", sandbox.ID) + "; echo earlier >unsynced; cd mount-*.upper; : >a; rm c")
	d.says(d.do("exec", "--", "true"), 0, `"/out/a" (the machine went down`)
	d.is(d.host("cat out/a out/c")+d.inside("cat /out/c"), "apply.moving\nnew\nnew\n")
	d.inside("echo again >/out/a")
	d.is(d.Read("out/a"), "again\n")
}

// A mount is sent once, shared, and collected, and what root writes back is the folder's owner's.
func TestMountsAreLayers(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.Everyone()[0], harness.WithStandIn())
	d := draftCase{w, t, "box"}
	d.host("mkdir data out; echo only-in-the-mount >data/f; echo 1 >data/g; chown -R 1234 out 2>/dev/null || :")
	copies := func() string {
		return w.Shell("grep -rlsF -D skip only-in-the-mount " + w.StandIn().Guest() + "/layers | wc -l").Must()
	}
	for _, name := range []string{"one", "two"} {
		w.MustDraftbox("create", "--no-project", "--name", name, "--mount", "data:/data", "--mount", "out:/out:rw")
		d.host("echo 2 >>data/g")
	}
	d.is(w.MustDraftbox("exec", "two", "--", "sh", "-c", "mkdir /out/d; tee /out/d/g </data/g"), "1\n2\n2\n")
	d.is(d.host("cat out/d/g; stat -c %u out out/d out/d/g | uniq | wc -l"), "1\n2\n2\n1\n")
	w.MustDraftbox("rm", "one")
	w.MustDraftbox("gc")
	d.is(copies(), "1\n")
	w.MustDraftbox("rm", "two")
	w.MustDraftbox("gc")
	d.is(copies(), "0\n")
}
