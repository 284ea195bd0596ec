//go:build linux

package harness

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The variables by which `make test-vm` names what it has made.
const (
	imageVar   = "DRAFTBOX_TEST_IMAGE"
	limactlVar = "DRAFTBOX_TEST_LIMACTL"
	qemuVar    = "DRAFTBOX_TEST_QEMU"
)

// BootTime bounds a command that may boot the VM.
const BootTime = 15 * time.Minute

// vmGuest is the guest's folder, from the home of the VM's user.
const vmGuest = ".draftbox/guest"

// limaOverride puts the test image first. Emulating an old processor is faster.
const limaOverride = `images:
- location: %[1]s/disk.qcow2
  arch: x86_64
  kernel: {location: %[1]s/kernel, cmdline: "root=/dev/vda rw console=ttyS0 quiet mitigations=off"}
  initrd: {location: %[1]s/initrd}
firmware: {legacyBIOS: true}
vmOpts: {qemu: {cpuType: {x86_64: Nehalem}}}
`

type vm struct {
	// home is LIMA_HOME.
	home string
	// lent is set while a subtest has the VM, and loans counts them.
	lent  atomic.Bool
	loans int
}

// OnVM returns a world of an ordinary user whose default machine is a real VM,
// yet to be made. The worlds of t's subtests share its Draftbox, one at a time.
func OnVM(t *testing.T) *World {
	t.Helper()
	w := newWorld(t, User)
	w.vm = &vm{home: w.Paths().Machine(api.MachineLima)}
	// The driver would move a longer one, and Lima would then download the real image.
	if len(w.vm.home) > 70 {
		t.Fatalf("%s is too long for Lima's sockets: set TMPDIR to a shorter path", w.vm.home)
	}
	image := w.borrow(imageVar)
	for _, file := range []string{"disk.qcow2", "kernel", "initrd"} {
		_, err := os.Stat(filepath.Join(image, file))
		w.check(err)
	}
	w.Write(filepath.Join(w.vm.home, "_config/override.yaml"), fmt.Sprintf(limaOverride, image))
	w.Setenv("DRAFTBOX_LIMACTL", w.borrow(limactlVar))
	w.Setenv("QEMU_SYSTEM_X86_64", w.borrow(qemuVar))
	w.Setenv(api.MachineVar, api.MachineLima)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("--- the VM's console\n%s", tail(readOrEmpty(w.vmFile("serial.log"))))
		}
		w.CLI("machine", "rm", "-f", api.MachineLima).In("/").Within(BootTime).Run()
	})
	place(t, w.lend)
	return w
}

// borrow returns the path that a variable names, or that of a copy if the user cannot reach it.
func (w *World) borrow(variable string) string {
	w.t.Helper()
	if os.Getenv(variable) == "" {
		w.t.Fatalf("%s is not set: run `make test-vm`", variable)
	}
	path, err := resolve(os.Getenv(variable))
	w.check(err)
	if w.reaches(filepath.Dir(path)) {
		return path
	}
	copied := filepath.Join(w.Dir, filepath.Base(path))
	_, err = output(exec.Command("cp", "-R", path, copied))
	w.check(err)
	return copied
}

// lend returns a world with an empty home, which loses its sandboxes when t ends.
func (w *World) lend(t testing.TB, options []Option) *World {
	t.Helper()
	if len(options) > 0 || !w.vm.lent.CompareAndSwap(false, true) {
		t.Fatal("a scenario for the VM has one world at a time, without options")
	}
	loan := w.For(t)
	loan.scene = &scene{cgroups: w.cgroups, env: maps.Clone(w.env), vm: w.vm}
	entries, err := os.ReadDir(w.Home)
	loan.check(err)
	for _, entry := range entries {
		if path := filepath.Join(w.Home, entry.Name()); entry.Name() != ".gitconfig" && path != w.Project {
			loan.Remove(path)
		}
	}
	w.vm.loans++
	loan.Project = loan.Mkdir(w.Project + strconv.Itoa(w.vm.loans))
	t.Cleanup(loan.giveBack)
	return loan
}

func (w *World) giveBack() {
	defer w.vm.lent.Store(false)
	for _, p := range w.started {
		_ = p.cmd.Process.Kill()
		<-p.done
	}
	if w.t.Failed() {
		w.t.Logf("--- the manager's log\n%s\n--- the guest's log\n%s", tail(w.ManagerLog()), tail(w.InVM("cat "+vmGuest+"/log").In("/").Run().Stdout))
	}
	w.RemoveSandboxes()
}

// RemoveSandboxes removes every sandbox, whatever it holds.
func (w *World) RemoveSandboxes() {
	w.t.Helper()
	var list []api.Sandbox
	w.CLI("ls", "--json").In("/").JSON(&list)
	for _, sandbox := range list {
		// That of a killed `run` may be going by itself.
		w.CLI("rm", "-f", sandbox.ID).In("/").Run()
	}
	if w.CLI("ls", "--json").In("/").JSON(&list); len(list) > 0 {
		w.t.Errorf("sandboxes cannot be removed: %+v", list)
	}
}

func (w *World) vmFile(name string) string { return filepath.Join(w.vm.home, "draftbox", name) }

// InVM prepares a script for the VM's user. It goes through Lima's own connection, which Draftbox does not use.
func (w *World) InVM(script string) *Command {
	return w.Host("ssh", "-F", w.vmFile("ssh.config"), "-o", "BatchMode=yes", "lima-draftbox", script).In(w.Dir)
}

// VMPID returns the process id of the VM's QEMU.
func (w *World) VMPID() int {
	w.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(w.Read(w.vmFile("qemu.pid"))))
	w.check(err)
	return pid
}

// LinkPID waits until the manager has one child that carries the guest's protocol, and returns its id.
func (w *World) LinkPID() int {
	w.t.Helper()
	parent := fmt.Sprintf("\nPPid:\t%d\n", w.ManagerPID())
	var links []int
	w.Eventually("the manager has one link to the VM", func() bool {
		links = nil
		for pid, command := range w.Processes() {
			if strings.Contains(command, " connect ") && strings.Contains(readOrEmpty(fmt.Sprintf("/proc/%d/status", pid)), parent) {
				links = append(links, pid)
			}
		}
		return len(links) == 1
	})
	return links[0]
}
