//go:build linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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

// vm is the [outpost] in a real VM.
type vm struct {
	// home is LIMA_HOME.
	home string
}

func (*vm) shell(w *World, script string) *Command { return w.InVM(script) }
func (*vm) guestDir() string                       { return vmGuest }

func (*vm) controlFile(sandboxID, file string) string {
	return "/sys/fs/cgroup/user.slice/*/user@*/app.slice/draftbox-*/draftbox-*/" + sandboxID + "/work/" + file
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
	w.outpost = w.vm
	w.share(t)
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
