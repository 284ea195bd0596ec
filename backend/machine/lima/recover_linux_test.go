package lima

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestEachFailedStepIsNamedAndTriedAgain(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ fault, step, says string }{
		{"half-made", stepDownload, "could not be made"},
		{"fail-download", stepDownload, "unexpected EOF"},
		{"fail-boot", stepBoot, "could not be booted"},
		{"fail-provision", stepProvision, "could not install bubblewrap"},
	} {
		r.newManager()
		r.on(c.fault)
		wantError(t, r.Start(r.ctx), CodeFailed, c.says)
		if m, step := r.wantState(api.MachineBroken), r.step(c.step); !strings.Contains(m.Problem.Message, c.says) || step.State != api.StepFailed || step.EndedAt == nil {
			t.Errorf("%s: %+v, %+v", c.fault, m.Problem, step)
		}
		if r.alive(r.ctx) {
			t.Errorf("%s left the VM running", c.fault)
		}
		r.wantOff()
		r.off(c.fault)
	}
	r.start()
	// The one that answered was kept.
	r.wantCalls("limactl create", 4)
	r.wantCalls("provision", 2)
}

func TestAVMThatHeldDraftsIsNeverRemade(t *testing.T) {
	r := newRig(t)
	check(t, r.Resize(r.ctx, api.MachineSize{DiskBytes: 200 * gib}))
	kept := r.startWithDraft()
	check(t, r.Stop(r.ctx))
	r.on("fail-boot")
	wantError(t, r.Start(r.ctx), CodeFailed, "booted")
	r.off("fail-boot")

	l := r.layout()
	for _, damage := range []func(){
		func() { r.write(l.record(), "\x00\x00") },
		func() { r.write(l.file(configFile), "{{") },
		func() { check(t, os.Remove(l.file(configFile))) },
		func() { r.write(l.file(agentPID), "not a number") },
	} {
		damage()
		r.newManager()
		r.start()
		kept()
		check(t, r.Stop(r.ctx))
	}
	if got := r.Status(r.ctx).DiskBytes; got != 200*gib {
		t.Errorf("the disk is now %d GiB", got/gib)
	}
	r.wantCalls("limactl create", 1)
}

func TestADamagedRecordEndsNoRun(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(r.layout().record(), "\x00\x00")
	r.newManager()
	r.wantState(api.MachineRunning)
	conn, err := r.Dial(r.ctx)
	check(t, err)
	check(t, conn.Close())
	check(t, r.Stop(r.ctx))
	r.newManager()
	r.wantState(api.MachineStopped)
}

func TestABootOutlastsLimactlAndTheManager(t *testing.T) {
	r := newRig(t)
	r.on("hold-boot", "late-boot")
	ctx, die := context.WithCancel(r.ctx)
	defer die()
	first := r.startLater(ctx)
	r.awaitDetail(stepBoot, "Waiting for the VM")
	die()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	r.newManager()
	if m := r.wantState(api.MachineBroken); !strings.Contains(m.Problem.Message, "did not finish") {
		t.Errorf("the problem is %+v", m.Problem)
	}
	r.wantOff()
	second := r.startLater(r.ctx)
	r.awaitDetail(stepBoot, "Waiting for the VM")
	r.off("hold-boot")
	check(t, <-second)
	r.wantState(api.MachineRunning)
	r.wantCalls("limactl start", 1)
	r.wantCalls("limactl stop", 0)
}

func TestAHangIsEndedByForce(t *testing.T) {
	r := newRig(t)
	kept := r.startWithDraft()
	conn, err := r.Dial(r.ctx)
	check(t, err)
	defer conn.Close()
	r.on("hang")
	_, err = io.ReadAll(conn)
	check(t, err)
	r.wantOff()
	r.wantState(api.MachineBroken)

	// A silence that passes, as a wake from sleep brings, costs no restart.
	r.off("hang")
	r.start()
	r.wantCalls("limactl start", 1)

	r.on("hang")
	r.start()
	r.wantCalls("limactl stop --force", 1)
	r.wantCalls("limactl start", 2)
	r.on("hang", "bad-override")
	wantError(t, r.Stop(r.ctx), CodeFailed, "_config")
	r.off("bad-override")
	r.write(r.layout().file(configFile), "{{")
	check(t, r.Stop(r.ctx))
	r.wantState(api.MachineStopped)
	kept()
}

func TestAStaleIDKillsNoStranger(t *testing.T) {
	r := newRig(t)
	kept := r.startWithDraft()
	pidFile := r.layout().file(agentPID)
	text, err := os.ReadFile(pidFile)
	check(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(t, err)
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	r.eventually("the VM's death is seen", func() bool { return r.Status(r.ctx).State == api.MachineStopped })
	r.wantOff()

	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	check(t, stranger.Start())
	r.write(pidFile, strconv.Itoa(stranger.Process.Pid))
	check(t, os.Chtimes(pidFile, time.Time{}, time.Now().Add(-time.Hour)))
	r.wantState(api.MachineStopped)
	r.start()
	kept()
	check(t, stranger.Process.Signal(syscall.SIGTERM))
	if err := stranger.Wait(); !strings.Contains(err.Error(), "terminated") {
		t.Errorf("the stranger had already ended: %v", err)
	}
}

func TestTheClockIsSetAtEachConnectAndAfterAJump(t *testing.T) {
	r := newRig(t)
	var slept, looks atomic.Int64
	r.clockEvery = 10 * time.Millisecond
	r.now = func() time.Time { return time.Unix(slept.Load(), looks.Add(1)*int64(r.clockEvery)) }
	clock := r.switches + "/clock"
	r.write(clock, "86400")
	r.start()
	if present(clock) {
		t.Error("a start left the clock wrong")
	}

	r.write(clock, "-3600")
	conn, err := r.Dial(r.ctx)
	check(t, err)
	defer conn.Close()
	r.eventually("the clock is set", func() bool { return !present(clock) })

	before, looked := r.calls("ssh"), looks.Load()
	r.eventually("time passes", func() bool { return looks.Load() > looked+3 })
	r.wantCalls("ssh", before)
	r.write(clock, "-3600")
	slept.Store(3600)
	r.eventually("the clock is set after a sleep", func() bool { return !present(clock) })
}
