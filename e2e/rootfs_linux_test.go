package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestDebianImageInstallsAPackage(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "a\n"})
	// A VM's disk and processor may be emulated.
	slow := func(args ...string) string {
		t.Helper()
		return w.CLI(args...).Within(10 * time.Minute).Must()
	}
	ref := registryServe(t) + "/debian:13"
	slow("image", "import", w.Write(filepath.Join(w.Dir, "debian.tar"), rootfsTool(t, "debian.tar")), ref)
	slow("image", "push", ref)
	slow("image", "rm", ref)
	slow("image", "pull", ref)

	repository := "apt.test:" + rootfsRepository(t, w)
	slow("create", "--name", "work", "--image", ref, "--add-host", "apt.test:127.0.0.1", "--allow", repository)
	slow("exec", "work", "--", "sh", "-ec", `echo "deb [trusted=yes] http://`+repository+` ./" > /etc/apt/sources.list
		apt-get update
		apt-get install -y greeter
		# fchmodat2, which newer C libraries use so as to follow no link.
		touch /f; perl -e '$p = "/f"; exit syscall(452, -100, $p, 06711, 0x100)'; test "$(stat -c %a /f)" = 711`)
	slow("image", "commit", "work", "greeting")
	got := slow("run", "--image", "greeting", "--", "sh", "-ec", `greet; cat a.txt; id -un greeter; stat -c %a /usr/bin/greet /var/lib/greeter; echo "$SHELL"`)
	if want := "hello\na\ngreeter\n755\n750\n/usr/bin/bash\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// rootfsTiny is shaped like Alpine, with links wherever a sandbox needs a file or a mount point of its own.
func rootfsTiny(t *testing.T, w *harness.World) (canary string) {
	canary = w.Mkdir(filepath.Join(w.Dir, "canary"))
	bottom := map[string]string{
		"bin/busybox": rootfsTool(t, "busybox"), "bin/sh": "-> /bin/busybox", "bin/sh2": "=> bin/busybox", "lib": "-> bin",
		"etc/resolv.conf": "-> " + canary + "/resolv.conf", "etc/hosts": "-> " + canary + "/hosts", "var/run": "-> /run", "root/tool": "",
		"data/gone": "", "data/kept": "kept\n", "data/dir/old": "", "data/replaced/old": "", "opt/tools/enter": "#!/bin/sh\necho entered\nexec \"$@\"\n",
	}
	for _, path := range []string{"tmp", "home", "run", "dev", "proc", "workspace"} {
		bottom[path] = "-> " + canary
	}
	// More layers than an overlay takes, and one of them twice.
	layers := []map[string]string{bottom, {"data/.wh.gone": "", "data/dir/.wh..wh..opq": "", "data/dir/new": ""}}
	for i := range 11 {
		layers = append(layers, map[string]string{"data/count": strconv.Itoa(i%10) + "\n"})
	}
	config := v1.Config{Env: []string{"PATH=/opt/tools:/bin", "FROM=image", "HOME=/nowhere"}, Entrypoint: []string{"enter"}, Cmd: []string{"sh", "-c", "pwd"}, WorkingDir: "/data"}
	rootfsImport(w, "tiny", runtime.GOARCH, config, layers...)
	return canary
}

func TestImageIsTheRoot(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "a\n"})
		canary := rootfsTiny(t, w)
		layers := func() []string { return egressMust(filepath.Glob(filepath.Join(w.State, "guest/layers/im_*"))) }
		in := func(name, script string) harness.Result { return egressRun(w, name, script) }

		wantResult(t, w.Draftbox("run", "--image", "tiny", "--no-project"), 0, "entered\n/data\n")
		wantResult(t, w.Draftbox("run", "--image", "tiny", "--env", "FROM=flag", "--", "sh", "-c", "echo $FROM; cat /workspace/a.txt"), 0, "entered\nflag\na\n")
		w.CLI("secret", "set", "KEY", "--host", "api.test").Stdin("made-up-value").Must()
		w.CLI("secret", "set", "FILE").Stdin("made-up-content").Must()
		w.MustDraftbox("create", "--name", "work", "--image", "tiny", "--disk", "16m", "--secret", "KEY", "--secret", "FILE:file")
		wantResult(t, in("work", `test -s /run/secrets/FILE -a -s "$SSL_CERT_FILE"`), 0, "")
		wantResult(t, in("work", `echo $FROM $SHELL; id -un; cd /data; echo * dir/* /root/*; cat count; [ /bin/sh2 -ef /bin/busybox ] && echo linked; touch "$HOME/own" /tmp/own; grep -c nameserver /etc/resolv.conf`), 0,
			"image /bin/sh\nroot\ncount dir kept replaced dir/new /root/tool\n0\nlinked\n1\n")

		wantResult(t, w.CLI("shell", "work").Stdin("echo $0\n").Run(), 0, "/bin/sh\n")

		// The walls.
		wantResult(t, in("work", `grep -E '^(CapPrm|CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | xargs
			touch /f; chown 7:7 /f; chmod 6711 /f; stat -c '%u %a' /f
			for try in 'mknod /n c 1 3' 'unshare -U true' 'chroot / true' 'touch /dev/f' 'touch /run/draftbox/f' 'rmdir /proc'; do ! $try 2>/dev/null || echo $try; done`), 0,

			"0000000000000000 0000000000000000 0000000000000000 1 2\n0 711\n")

		if owners := w.Shell(`find "$DRAFTBOX_HOME"/guest/sandboxes/*/root.upper/f -printf '%U %m'`).Must(); strings.HasPrefix(owners, "0 ") || !strings.HasSuffix(owners, " 711") {
			t.Errorf("on the host the sandbox's file has the owner and mode %s", owners)
		}
		locked := w.Write(filepath.Join(w.Dir, "locked.yaml"), "image: tiny\nsecurity: {filesystem: read-only}\nentrypoint: [sh, -c, 'touch /f /etc/hosts']\n")
		if got := w.Draftbox("run", "--profile", locked); strings.Count(got.Stderr, "Read-only") != 2 || got.Stdout != "" {
			t.Errorf("a read-only root: %s", got)
		}
		approvalResult(t, w.Draftbox("run", "--image", "tiny", "--mount", canary+":/lib/x:ro", "--", "true"), 125, "/lib is a link")

		// The writes last, and are part of snapshots, forks and templates.
		wantResult(t, in("work", `cd /data; rm kept; rm -r replaced; mkdir replaced; seq 99999 > replaced/new; ln replaced/new same; ln -s same link; mv dir moved
			echo generated >> /etc/hosts; echo draft > /workspace/b.txt`), 0,
			"")

		const look, seen = `cd /data; echo * replaced/* moved/*; tail -n1 link; stat -c %h same`, "count link moved replaced same replaced/new moved/new\n99999\n2\n"
		w.MustDraftbox("snap", "create", "work", "edited")
		wantResult(t, in("work", "rm -r /data"), 0, "")
		w.MustDraftbox("snap", "restore", "work", "edited")
		w.MustDraftbox("stop", "work")
		w.MustDraftbox("fork", "work", "fork")
		w.MustDraftbox("create", "--name", "copy", "--template", "work@edited")
		approvalResult(t, w.Draftbox("create", "--template", "work@edited", "--image", "host"), 1, "on image tiny")
		for _, name := range []string{"work", "fork", "copy"} {
			wantResult(t, in(name, look), 0, seen)
		}

		var made api.Image
		w.CLI("image", "commit", "work", "edited", "--json").JSON(&made)
		wantResult(t, w.Draftbox("run", "--image", "edited", "--", "sh", "-ec", look), 0, "entered\n"+seen)
		top := w.Shell(`cd "$DRAFTBOX_HOME"/guest/layers; cd "$(dirname im_*/files/f)"; find . ! -type d | sort | xargs`).Must()
		if want := "./data/dir ./data/kept ./data/link ./data/moved/new ./data/replaced/new ./data/same ./f\n"; top != want || made.Source != "commit" || made.Layers != 14 {
			t.Errorf("the commit %+v holds %s", made, top)
		}
		if left := egressMust(os.ReadDir(canary)); len(left) > 0 {
			t.Errorf("a link of the image was followed, to %v", left)
		}
		if w.Who == harness.Root && len(harness.Everyone()) > 1 {
			return
		}

		wantResult(t, in("copy", "touch /data/.wh.same"), 0, "")
		approvalResult(t, w.Draftbox("image", "commit", "copy", "bad"), 1, ".wh.same")
		approvalResult(t, in("fork", "for i in 1 2 3 4; do dd if=/dev/zero of=/big$i bs=1M count=8; done; sleep 20"), 137, "disk limit")
		rootfsImport(w, "foreign", "s390x", v1.Config{}, map[string]string{"f": ""})
		approvalResult(t, w.Draftbox("run", "--image", "foreign", "--", "true"), 125, "s390x")
		agent := w.HTTP(w.Token("agent", "--project", w.Project))
		apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"image": "127.0.0.1:" + egressHTTP(t, rootfsNoPull(t)) + "/absent"}), 404, api.CodeNotFound)
		apiWant(t, agent.Do("POST", "/v1/sandboxes", apiObject{"name": "agents", "image": "tiny"}), 201)
		w.Write("draftbox.yaml", "image: tiny\n")
		approvalResult(t, w.Draftbox("run", "--", "true"), 125, "image needs your trust")
		w.Remove("draftbox.yaml")

		// Layers outlast a clean-up, are sent again if they are lost, and go with their images.
		held := layers()
		if w.MustDraftbox("gc"); len(held) != 14 || len(layers()) != len(held) {
			t.Errorf("the machine held %d layers, and %d after gc", len(held), len(layers()))
		}
		w.MustDraftbox("shutdown")
		for i, dir := range held {
			if i%2 == 0 {
				w.Remove(dir)
			} else {
				// As after a power cut.
				w.Shell("rm -f synced boot").In(dir).Must()
			}
		}
		wantResult(t, in("work", look), 0, seen)
		for _, name := range []string{"work", "fork", "copy", "agents"} {
			w.MustDraftbox("rm", "-f", name)
		}
		w.MustDraftbox("image", "rm", "tiny")
		w.MustDraftbox("image", "rm", "edited")
		if len(layers()) > 0 {
			t.Errorf("no image needs %v", layers())
		}
	})
}

// In an image the draft is root's, and git must still find every file as its index has it.
func TestImageKeepsGitsIndexFresh(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	files := map[string]string{"lib": "-> usr/lib", "lib64": "-> usr/lib", "usr/bin/git": w.Read("/usr/bin/git")}
	for _, word := range strings.Fields(w.Host("ldd", "/usr/bin/git").Must()) {
		if filepath.IsAbs(word) {
			files["usr/lib/"+filepath.Base(word)] = w.Read(word)
		}
	}
	w.MustDraftbox("image", "import", w.Write(filepath.Join(w.Dir, "git.tar"), string(rootfsTar(files))), "git")
	w.Repo(map[string]string{"a.txt": "a\n", "sub/b.txt": "b\n", "sub/long-name.txt": "c\n"})
	w.MustDraftbox("create", "--name", "work", "--image", "git", "--base", "live")
	for _, version := range []string{"2", "4"} {
		w.Shell("touch -d 200" + version + "-01-01 a.txt sub/*; git update-index --index-version " + version + " --refresh; echo " + version + " > sub/b.txt").Must()
		// This compares what stat says, and reads no file.
		wantResult(t, w.Draftbox("exec", "work", "--", "git", "diff-files", "--name-only"), 0, "sub/b.txt\n")
		w.Shell("git add -u").Must()
	}
	wantResult(t, w.Draftbox("exec", "work", "--", "git", "config", "user.name"), 0, harness.GitName+"\n")
	w.MustDraftbox("exec", "work", "--", "git", "commit", "-q", "-m", "inside")
}
