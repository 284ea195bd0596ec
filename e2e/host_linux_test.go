package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestHostBwrap(t *testing.T) {
	installed, err := exec.LookPath("bwrap")
	if err != nil {
		t.Fatal(err)
	}
	wallsEach(t, func(t *testing.T, w *harness.World) {
		// Anyone can write here, so whatever ran outside a sandbox leaves its mark.
		marks := w.Mkdir(filepath.Join(w.Dir, "marks"))
		w.Chmod(marks, 0o777)
		mark := "echo > " + marks + "/ran"
		stub := func(dir, script string) string {
			return filepath.Dir(w.Write(filepath.Join(dir, "bwrap"), "#!/bin/sh\n"+script+"\n"))
		}
		old := stub(w.Dir+"/old", `test "$1" = --help && echo "--unshare-user --unshare-pid --bind" && exit 0; echo "Unknown option" >&2; exit 1`)
		broken := stub(w.Dir+"/broken", `test "$1" = --help && exec `+installed+` --help; echo "no luck today" >&2; exit 1`)
		planted := stub(w.Path("bin"), mark)
		linked := filepath.Dir(w.Symlink(planted+"/bwrap", w.Dir+"/linked/bwrap"))
		odd := filepath.Dir(w.Write(w.Dir+"/store/x1-bubblewrap/bin/bwrap", w.Read(installed)))
		w.Chmod(odd+"/bwrap", 0o755)

		for _, c := range []struct{ path, says string }{
			{"/nowhere", "is not on PATH"}, {planted, "is not on PATH"}, {"bin:.", "is not on PATH"}, {linked, "is not on PATH"},
			{old, "too old"}, {broken, "no luck today"},
		} {
			path := "PATH=" + c.path
			wallsMentions(t, w.CLI("run", "--", "/bin/sh", "-c", mark).Env(path).Run(), 125, c.says, "hint:", "bubblewrap")
			if result := w.CLI("doctor").Env(path).Run(); result.Code != 1 || !strings.Contains(result.Stdout, c.says) {
				t.Errorf("with %s doctor should fail: %s", path, result)
			}
		}
		for _, path := range []string{odd, planted + ":" + odd} {
			if got := w.CLI("run", "--", "cat", "/proc/1/comm").Env("PATH=" + path).Must(); got != "draftbox-init\n" {
				t.Errorf("with PATH=%s, PID 1 is %q", path, got)
			}
			// Doctor has a project of its own, and must not take the user's for a safe place.
			var checks []api.Check
			w.CLI("doctor", "--json").Env("PATH=" + path).JSON(&checks)
			if !slices.ContainsFunc(checks, func(c api.Check) bool { return c.Name == "sandbox" && c.Status == api.CheckOK }) {
				t.Errorf("doctor found %+v", checks)
			}
		}
		private := "PATH=" + stub(w.Home+"/bin", `exec `+installed+` "$@"`)
		w.CLI("run", "--", "true").Env(private + ":" + odd).Must()
		if w.Who == harness.Root {
			wallsMentions(t, w.CLI("run", "--", "true").Env(private).Run(), 125, "only root can run")
		}
		if w.Exists(marks + "/ran") {
			t.Error("something ran outside a sandbox")
		}
		if w.Host(planted + "/bwrap").Must(); !w.Exists(marks + "/ran") {
			t.Error("the planted program leaves no mark")
		}
		var left []api.Sandbox
		if w.CLI("ls", "--json").JSON(&left); len(left) > 0 {
			t.Errorf("sandboxes are left: %+v", left)
		}
	})
}

func TestHostSymlinkedPaths(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		w.Write("file", "base\n")
		home := w.Symlink(w.Home, w.Dir+"/home-link")
		w.Setenv("HOME", home)
		if w.Who == harness.Root {
			hostStartWithLinkedEtc(w)
		}
		script := "cat file && test -x /bin/sh && touch $HOME/own"
		for _, path := range []string{"/lib64", "/sbin", "/etc/ssl/certs/ca-certificates.crt"} {
			if _, err := os.Stat(path); err == nil {
				script += " && test -r " + path
			}
		}
		if w.Who == harness.Root {
			script += " && grep -q linked /etc/ssl/certs/ca-certificates.crt"
		}
		state := "DRAFTBOX_HOME=" + w.Symlink(w.State, w.Dir+"/state-link")
		if got := w.CLI("run", "--project", home+"/project", "--", "/bin/sh", "-c", script).Env(state).Must(); got != "base\n" {
			t.Errorf("got %q", got)
		}
	})
}

// hostStartWithLinkedEtc starts the manager in a mount namespace of its own,
// where resolv.conf and the CA bundle are links out of /etc.
func hostStartWithLinkedEtc(w *harness.World) {
	w.Symlink(w.Write(w.Dir+"/resolved/resolv.conf", "nameserver 127.0.0.1\n"), w.Dir+"/etc/resolv.conf")
	w.Symlink(w.Write(w.Dir+"/pki/bundle.pem", "linked\n"), w.Dir+"/etc/ssl/certs/ca-certificates.crt")
	w.Host("unshare", "--mount", "--propagation", "private", "sh", "-c",
		"mount -t overlay -o ro,lowerdir="+w.Dir+"/etc:/etc overlay /etc && test -L /etc/resolv.conf && draftbox endpoint").Must()
}

func TestHostHidesThousandsWithoutMounts(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		w.Shell("for d in $(seq 50); do mkdir d$d && : > d$d/shown && for f in $(seq 100); do : > d$d/$f.key; done; done").Must()
		plain := wallsSandbox(w)
		hiding := wallsSandbox(w, "--profile", w.Write(w.Dir+"/p.yaml", "hide: ['**/*.key']\n"))
		const files, mounts = "find . -type f | wc -l", "wc -l < /proc/self/mountinfo"
		if got := plain.allows(t, files) + hiding.allows(t, files); got != "5050\n50\n" {
			t.Errorf("the sandboxes see %q files", got)
		}
		if without, with := plain.allows(t, mounts), hiding.allows(t, mounts); with != without {
			t.Errorf("there are %q mounts with the pattern, and %q without", with, without)
		}
	})
}

const hostJobProfile = `name: report-job
driver: bwrap
cpu: "1"
mem: "256m"
net: "none"
mounts:
  - {host: ./src, guest: /workspace/src, mode: ro}
  - {host: ./out, guest: /workspace/out, mode: rw}
seccomp: minimal       # minimal, default (python, node, go, rust and java mean this), development, or a Docker-format JSON file
caps: []
lifetime: "300s"
env: [PYTHONUNBUFFERED=1]        # a list or a map
entrypoint: ["/usr/bin/python3", "/workspace/src/main.py"]
`

const hostLockedProfile = `name: locked
extends: standard
security: {network: deny-all, filesystem: read-only, syscalls: minimal}   # or allow-egress, relaxed, development
hide: [".env*", "secrets/**"]
allow: ["*.example.com:443"]
%sintents: {test: "go test ./...", lint: "go vet ./..."}
`

const hostLockedCommands = `commands:
  allow: ["git status", "git diff", "grep"]
  ask: ["git push"]
  deny: ["shutdown"]
  default: ask
`

func TestHostExampleProfiles(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		job := w.Write("job.yaml", hostJobProfile)
		w.Mkdir("out")
		w.Write("src/main.py", `import os
assert not os.access("/workspace/src/main.py", os.W_OK)
open("/workspace/out/report", "a").write(os.environ["PYTHONUNBUFFERED"])
print("done")
`)
		for _, args := range [][]string{{"run", "--profile", "job.yaml"}, {"run", "--profile", job, "--no-project"}} {
			if result := w.Draftbox(args...); result != (harness.Result{Stdout: "done\n"}) {
				t.Errorf("%q: %s", args, result)
			}
		}
		if got := w.Read("out/report"); got != "11" {
			t.Errorf("the report is %q", got)
		}
		b := limitsCreate(w, "--profile", job)
		if l := b.Limits; l.CPU != 1 || l.MemoryBytes != 256<<20 || l.LifetimeSeconds != 300 || b.Seccomp != "minimal" {
			t.Errorf("the sandbox is %+v", b.Sandbox)
		}

		locked := w.Write("locked.yaml", fmt.Sprintf(hostLockedProfile, hostLockedCommands))
		w.MustDraftbox("profile", "check", locked)
		wallsMentions(t, w.Draftbox("run", "--profile", locked, "--", "true"), 126, "blocked the command true")
		w.Write(locked, fmt.Sprintf(hostLockedProfile, ""))
		w.Write("secrets/key", wallsSecret)
		wallsHolds(t, wallsSandbox(w, "--profile", locked), wallsSandbox(w), wallsRead("secrets"), "touch new", wallsPython("socket.socket()"))
	})
}
