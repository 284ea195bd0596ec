package lima

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestLifeOfAVM(t *testing.T) {
	r := newRig(t)
	if m := r.wantState(api.MachineAbsent); m.MachineSize != (api.MachineSize{CPUs: 4, MemoryBytes: 8 * gib, DiskBytes: 100 * gib}) || m.Problem != nil {
		t.Errorf("before it is made: %+v", m)
	}
	r.wantOff()
	check(t, r.Stop(r.ctx))
	check(t, r.Delete(r.ctx))
	if r.calls("limactl")+r.calls("ssh") > 0 || present(r.home.State) {
		t.Error("an absent VM cost a process or a file")
	}
	check(t, r.Resize(r.ctx, api.MachineSize{CPUs: 3, DiskBytes: 20 * gib}))

	r.on("hold-download", "hold-boot", "hold-provision")
	started := r.startLater(r.ctx)
	r.eventually("the download is measured", func() bool {
		step := r.step(stepDownload)
		return step.Bytes == mib && step.TotalBytes == 4*mib && step.State == api.StepRunning
	})
	r.wantState(api.MachineStarting)
	r.off("hold-download")
	r.awaitDetail(stepBoot, "SSH connection")
	r.off("hold-boot")
	r.awaitDetail(stepProvision, "Installing bubblewrap")
	r.wantOff()
	if done, next := r.step(stepDownload), r.step(stepGuest); done.State != api.StepDone || done.Bytes != 4*mib ||
		!done.EndedAt.After(*done.StartedAt) || next.State != api.StepWaiting || next.StartedAt != nil {
		t.Errorf("the steps around provisioning: %+v, %+v", done, next)
	}
	r.off("hold-provision")
	check(t, <-started)

	r.newManager()
	before := r.calls("limactl") + r.calls("ssh")
	r.wantState(api.MachineRunning)
	if r.calls("limactl")+r.calls("ssh") != before {
		t.Error("Status ran a program")
	}
	if log := strings.Join(r.Log(), "\n"); !strings.Contains(log, "READY") || strings.Contains(log, `"level"`) {
		t.Errorf("the next manager's log:\n%s", log)
	}
	kept := r.startWithDraft()
	r.wantCalls("limactl start", 1)
	wantError(t, r.Resize(r.ctx, api.MachineSize{CPUs: 2}), api.CodeWrongState, "stop")

	check(t, r.Stop(r.ctx))
	check(t, r.Stop(r.ctx))
	r.wantState(api.MachineStopped)
	r.wantCalls("limactl stop --force", 0)
	r.wantOff()
	wantError(t, r.Resize(r.ctx, api.MachineSize{DiskBytes: 10 * gib}), api.CodeInvalidRequest, "only grow")
	check(t, r.Resize(r.ctx, api.MachineSize{MemoryBytes: 2*gib + 1, DiskBytes: 30 * gib}))
	r.start()
	kept()
	// After a start, the size is the one that Lima lists.
	if got := r.Status(r.ctx).MachineSize; got != (api.MachineSize{CPUs: 3, MemoryBytes: 2 * gib, DiskBytes: 30 * gib}) {
		t.Errorf("resized to %+v", got)
	}
	r.wantCalls("provision", 1)

	check(t, r.Delete(r.ctx))
	if m := r.wantState(api.MachineAbsent); m.CPUs != 4 {
		t.Errorf("a deleted VM keeps its size: %+v", m)
	}
}

func TestStreamIsBinaryCleanAndNoiseIsText(t *testing.T) {
	r := newRig(t)
	r.write(r.switches+"/noise", "Welcome\x1b]0;title\a \xff\u202e"+strings.Repeat("x", 10_000))
	r.start()
	for _, line := range r.Log() {
		if strings.ContainsAny(line, "\x1b\a\u202e") || len(line) > 3*steps.MaxText {
			t.Errorf("the log has %.200q", line)
		}
	}
	conn, err := r.Dial(r.ctx)
	check(t, err)
	sent, got := make([]byte, 1<<20), make([]byte, 1<<20)
	_, _ = rand.Read(sent)
	go func() { _, _ = conn.Write(sent) }()
	_, err = io.ReadFull(conn, got)
	check(t, err)
	if !bytes.Equal(sent, got) {
		t.Error("the bytes changed on the way")
	}
	check(t, conn.Close())
	// This returns only once ssh is gone.
	_ = conn.(link).Wait()
	if _, err := conn.Write(sent); err == nil {
		t.Error("a closed connection takes bytes")
	}

	r.write(r.switches+"/noise", strings.Repeat("y", 2*shell.MaxNoise))
	_, err = r.Dial(r.ctx)
	wantError(t, err, api.CodeMachineOff, "prints too much")
}

func TestUpgradeIsInPlace(t *testing.T) {
	r := newRig(t)
	bin, _ := programs()
	guest, err := os.ReadFile(bin + "/draftbox-guest")
	check(t, err)
	r.write(r.guestFile, string(guest))
	kept := r.startWithDraft()
	old := r.session()

	r.write(r.guestFile, string(guest)+"a newer build")
	mark := r.layout().file("disk/.draftbox/" + provisioned())
	check(t, os.Rename(mark, filepath.Join(filepath.Dir(mark), "provisioned-older")))
	r.newManager()
	r.session()
	want, err := r.guest.Path(r.arch())
	check(t, err)
	if found, _ := filepath.Glob(r.layout().file("disk/.draftbox/bin/*/*")); len(found) != 1 || !strings.HasSuffix(found[0], want) {
		t.Errorf("the VM has %q, want only %s", found, want)
	}

	// Neither an update that fails nor one that works ends what is running.
	r.on("fail-provision")
	wantError(t, r.Start(r.ctx), CodeFailed, "could not install")
	r.wantState(api.MachineRunning)
	r.off("fail-provision")
	r.start()
	if marks, _ := filepath.Glob(filepath.Dir(mark) + "/provisioned-*"); len(marks) != 1 || marks[0] != mark {
		t.Errorf("the VM is marked %q", marks)
	}
	_, err = wire.ListSandboxes.Call(r.ctx, old, wire.Nothing{})
	check(t, err)
	kept()
	r.wantCalls("limactl start", 1)
}

func TestStartRefuses(t *testing.T) {
	r := newRig(t)
	r.write(r.switches+"/version", "1.2.1")
	wantError(t, r.Start(r.ctx), CodeToolMissing, "1.2.1")
	if m := r.wantState(api.MachineAbsent); m.Problem == nil || !strings.Contains(m.Problem.Message, "2.3.0") {
		t.Errorf("the problem is %+v", m.Problem)
	}
	r.off("version")
	r.on("root")
	wantError(t, r.Start(r.ctx), api.CodeUnsupported, "root")
	r.off("root")

	r.on("mounts")
	wantError(t, r.Start(r.ctx), CodeNotIsolated, "mount folders")
	r.wantCalls("limactl start", 0)
	r.off("mounts")

	r.write(r.layout().record(), `{"version": 2, "size": "of another shape"}`)
	r.newManager()
	wantError(t, r.Start(r.ctx), api.CodeUnsupported, "newer Draftbox")
	wantError(t, r.Delete(r.ctx), api.CodeUnsupported, "newer Draftbox")
	check(t, os.Remove(r.layout().record()))
}

func TestLongHomeGetsAPrivateAnnex(t *testing.T) {
	r := newRig(t)
	r.home.State = filepath.Join(r.dir, strings.Repeat("long ", 40))
	r.newManager()
	annex := filepath.Join(r.dir, paths.Annex)
	check(t, os.Mkdir(annex, 0o700))
	check(t, os.Chmod(annex, 0o777))
	wantError(t, r.Start(r.ctx), api.CodeUnsupported, "only you")
	check(t, os.Chmod(annex, 0o700))
	r.start()

	other := newDriver(paths.Home{State: r.home.State + "2"}, r.host)
	if m := other.Status(r.ctx); m.State != api.MachineAbsent {
		t.Errorf("another home's VM is %s", m.State)
	}
	check(t, other.Delete(r.ctx))
	r.wantState(api.MachineRunning)
}
