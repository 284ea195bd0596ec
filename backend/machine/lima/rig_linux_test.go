package lima

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// scratch has a short path, as sockets need.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "lima"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// programs builds the guest, and the stand-in as limactl and ssh.
var programs = sync.OnceValues(func() (string, error) {
	const module = "github.com/draftbox-dev/draftbox"
	dir := filepath.Join(scratch, "bin")
	cmd := exec.Command("go", "build", "-tags", "faults", "-ldflags", "-s -w", "-o", dir+"/", module+"/e2e/standin", module+"/guest/cmd/draftbox-guest")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, said)
	}
	return dir, errors.Join(os.Symlink("standin", dir+"/limactl"), os.Symlink("standin", dir+"/ssh"))
})

// A rig is a computer of 8 cores and 16 GiB with the stand-in for Lima, and its manager's driver.
type rig struct {
	*Driver
	t   *testing.T
	ctx context.Context
	// dir is the user's home, and switches the stand-in's folder.
	dir, switches string
	home          paths.Home
	// guestFile is a script that echoes, unless a test needs the real guest.
	guestFile string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	bin, err := programs()
	check(t, err)
	dir, err := os.MkdirTemp(scratch, "")
	check(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	r := &rig{t: t, ctx: ctx, dir: dir, switches: dir + "/switches", home: paths.Home{State: dir + "/state"}, guestFile: dir + "/guest"}
	check(t, os.Mkdir(r.switches, 0o700))
	r.write(r.guestFile, "#!/bin/sh\nexec cat\n")
	h := thisHost()
	h.home, h.cache, h.cpus, h.memory = dir, dir+"/.cache", 8, 16*gib
	h.env = []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "STANDIN_DIR=" + r.switches, LimactlVar + "=" + bin + "/limactl"}
	r.Driver = &Driver{host: h}
	r.newManager()
	t.Cleanup(func() {
		defer cancel()
		if t.Failed() {
			t.Log(strings.Join(r.Log(), "\n"))
		}
		check(t, os.RemoveAll(r.switches))
		check(t, r.Delete(ctx))
	})
	return r
}

// newManager forgets all that is not on the disk.
func (r *rig) newManager() {
	r.Driver = newDriver(r.home, r.host)
	r.guest.Find = func(string) (string, error) { return r.guestFile, nil }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) write(path, content string) {
	r.t.Helper()
	check(r.t, os.WriteFile(path, []byte(content), 0o755))
}

func (r *rig) on(names ...string) {
	for _, name := range names {
		r.write(filepath.Join(r.switches, name), "")
	}
}

func (r *rig) off(name string) { check(r.t, os.Remove(filepath.Join(r.switches, name))) }

func present(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (r *rig) calls(prefix string) int {
	calls, _ := os.ReadFile(filepath.Join(r.switches, "calls"))
	return strings.Count("\n"+string(calls), "\n"+prefix)
}

func (r *rig) wantCalls(prefix string, want int) {
	r.t.Helper()
	if got := r.calls(prefix); got != want {
		r.t.Errorf("%q was run %d times, want %d", prefix, got, want)
	}
}

func (r *rig) wantState(want api.MachineState) api.Machine {
	r.t.Helper()
	m := r.Status(r.ctx)
	if m.State != want {
		r.t.Fatalf("the VM is %s, want %s: %+v", m.State, want, m.Problem)
	}
	return m
}

func (r *rig) start() {
	r.t.Helper()
	check(r.t, r.Start(r.ctx))
	if m := r.wantState(api.MachineRunning); m.Problem != nil || len(m.Steps) > 0 {
		r.t.Errorf("a VM that runs has %+v and %+v", m.Problem, m.Steps)
	}
}

// startWithDraft returns a function that checks that the VM still has a file.
func (r *rig) startWithDraft() (kept func()) {
	r.t.Helper()
	r.start()
	draft := r.layout().file("disk/draft")
	r.write(draft, "work")
	return func() {
		r.t.Helper()
		if !present(draft) {
			r.t.Fatal("the draft is gone")
		}
	}
}

func (r *rig) startLater(ctx context.Context) <-chan error {
	ended, d := make(chan error, 1), r.Driver
	go func() { ended <- d.Start(ctx) }()
	return ended
}

func (r *rig) eventually(what string, cond func() bool) {
	r.t.Helper()
	for !cond() {
		if sleep(r.ctx, 10*time.Millisecond) != nil {
			r.t.Fatalf("waited in vain for this: %s; %+v", what, r.Status(r.ctx))
		}
	}
}

func (r *rig) step(name string) api.MachineStep {
	for _, step := range r.Status(r.ctx).Steps {
		if step.Name == name {
			return step
		}
	}
	return api.MachineStep{}
}

func (r *rig) awaitDetail(step, text string) {
	r.t.Helper()
	r.eventually(step+" says "+text, func() bool { return strings.Contains(string(r.step(step).Detail), text) })
}

func (r *rig) wantOff() {
	r.t.Helper()
	_, err := r.Dial(r.ctx)
	wantError(r.t, err, api.CodeMachineOff, "VM")
}

// session connects to the real guest.
func (r *rig) session() *wire.Session {
	r.t.Helper()
	conn, err := r.Dial(r.ctx)
	check(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	session, _, err := wire.Dial(conn)
	check(r.t, err)
	_, err = wire.ListSandboxes.Call(r.ctx, session, wire.Nothing{})
	check(r.t, err)
	return session
}

func wantError(t *testing.T, err error, code api.Code, text string) {
	t.Helper()
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Code != code || e.Hint == "" || !strings.Contains(e.Detail+" "+e.Hint, text) {
		t.Fatalf("got %v (%+v), want %s with %q and a hint", err, e, code, text)
	}
}
