package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// The local guest takes itself to be in a pod once `hold` runs in its folder.
func TestHold(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithoutCgroups())
	dir := w.Mkdir(w.Paths().Guest())
	w.Chmod(dir, 0o770|os.ModeSetgid)
	wallsMentions(t, w.Host("draftbox-guest", "hold", dir, "--idle-exit", "soon").Run(), 1, "--idle-exit", "30m")
	wallsMentions(t, w.Host("draftbox-guest", "hold", "/proc/drafts").Run(), 1, "cannot keep drafts", "fsGroup")

	hold := w.Host("sh", "-c", `sleep 600 >/dev/null 2>&1 & echo "child $!."; exec draftbox-guest hold "$0"`, dir).Start()
	child, _ := strconv.Atoi(hold.ExpectMatch(`child (\d+)\.`)[1])
	hold.ExpectStderr("holding")
	w.Signal(child, syscall.SIGKILL)
	w.Eventually("the child is reaped", func() bool { return syscall.Kill(child, 0) != nil })
	if info, err := os.Stat(dir); err != nil || info.Mode() != os.ModeDir|0o700 {
		t.Errorf("the guest's folder keeps the volume's mode: %v, %v", info, err)
	}

	wallsMentions(t, w.Draftbox("run", "--mem", "64m", "--", "true"), 125, "cannot enforce the memory limit", "--per-pod 1")
	wantChecks(t, w, api.Check{Name: "pids limit", Message: "per sandbox"})

	name := wallsCreate(w, "--pids", "24")
	sh := wallsIn(w, name)
	own, _ := os.ReadFile("/proc/self/oom_score_adj")
	if got := sh.allows(t, "cat /proc/self/oom_score_adj"); got != "1000\n" {
		t.Errorf("a run's oom_score_adj is %q", got)
	}
	w.Eventually("PID 1 has its own score back", func() bool { return sh.allows(t, "sleep 0.1; cat /proc/1/oom_score_adj") == string(own) })
	const many = "for i in $(seq 60); do sleep 600 >/dev/null 2>&1 & done"
	wallsMentions(t, sh(`exec bash -c 'ulimit -u 100 || exec sh -c "$0"' '`+many+`'`), 2, "limit of 24 processes")
	wallsMentions(t, w.Draftbox("update", name, "--pids", "100"), 1, "while the sandbox has any")
	wallsMentions(t, sh("echo next | cat"), 0, "that an earlier run had left")
	w.MustDraftbox("update", name, "--pids", "100")
	sh.allows(t, many)

	// Eviction.
	run := w.CLI("exec", name, "--", "sh", "-c", `trap 'echo saved >last; echo bye; exit 0' TERM; echo ready; sleep 600 & wait`).Start()
	run.Expect("ready")
	guest := w.GuestPID()
	hold.Signal(syscall.SIGTERM)
	runsWant(t, run.Wait(), 137, "ready\nbye\n", "evicted or deleted")
	runsWant(t, hold.Wait(), 0, "child "+strconv.Itoa(child)+".\n", "told to stop")
	runsAwaitEnd(w, guest)
	w.MustDraftbox("shutdown")

	// The next pod finds what a killed guest leaves, and stays for as long as there is work.
	w.Write(filepath.Join(dir, "guest.sock"), "")
	w.Write(filepath.Join(dir, "cgroups.json"), `{"Version": 1, "Dirs": {"cpu": "/sys/fs/cgroup/cpu/draftbox-gone"}}`)
	runsWant(t, sh("cat last"), 0, "saved\n", "")
	hold = w.Host("draftbox-guest", "hold", dir, "--idle-exit=10ms").Start()
	hold.ExpectStderr("holding")
	w.Kill(w.ManagerPID())
	runsWant(t, sh("sleep 0.1"), 0, "", "")
	if hold.Ended() {
		t.Fatalf("it left a running sandbox: %s", hold.Wait())
	}
	w.MustDraftbox("shutdown")
	runsWant(t, hold.Wait(), 0, "", "no manager and no running sandbox")
}
