package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestLimaOutlivesTheManagerAndSSHDoesNot(t *testing.T) {
	t.Parallel()
	// Lima refuses root.
	w := harness.New(t, harness.User, harness.WithStandIn())
	vm := w.StandIn()
	killManager := func() {
		t.Helper()
		var links []int
		for pid, command := range w.Processes() {
			if strings.Contains(command, "/ssh -F ") {
				links = append(links, pid)
			}
		}
		if len(links) == 0 {
			t.Fatalf("no ssh is among %v", w.Processes())
		}
		w.Kill(w.ManagerPID())
		for _, pid := range links {
			w.Eventually("ssh "+strconv.Itoa(pid)+" ends", func() bool { return !harness.Alive(pid) })
		}
	}
	w.Write("sent", "over the protocol\n")
	canary := w.Write(filepath.Join(w.Home, "canary"), "")

	vm.On("hold-provision")
	start := w.CLI("machine", "start", "lima").Start()
	w.Eventually("provisioning begins", func() bool { return vm.Calls("provision") == 1 })
	killManager()
	vm.Off("hold-provision")
	start.Wait()

	w.MustDraftbox("create", "--name", "box")
	w.MustDraftbox("exec", "box", "--", "sh", "-c", "cat sent >/tmp/kept; sleep 600 >/dev/null 2>&1 & echo $! >/tmp/pid")
	killManager()
	if got := w.MustDraftbox("exec", "box", "--", "sh", "-c", `kill -0 "$(cat /tmp/pid)" && cat /tmp/kept`); got != "over the protocol\n" {
		t.Errorf("got %q", got)
	}
	if boots := vm.Calls("limactl start"); boots != 1 {
		t.Errorf("the VM was booted %d times", boots)
	}

	// Other tests of machines prove nothing unless the stand-in lacks the host's files.
	ssh := filepath.Join(filepath.Dir(w.Getenv("DRAFTBOX_LIMACTL")), "ssh")
	seen := w.Host(ssh, "-F", vm.Instance()+"/ssh.config", "lima-draftbox", `for f in "$HOME" `+canary+" "+w.State+"/draftbox.db "+w.Project+`; do test -e $f && echo $f; done; true`).
		Env("LIMA_HOME=" + filepath.Dir(vm.Instance())).Must()
	if seen != w.Dir+"/vm/home\n" {
		t.Errorf("the stand-in sees %q", seen)
	}
}
