package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// outputPeak returns the most memory that a process has held, in MiB.
func outputPeak(w *harness.World, pid int) int {
	kib, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(w.Read(fmt.Sprintf("/proc/%d/status", pid)))[1])
	return kib >> 10
}

func TestOutputFlood(t *testing.T) {
	t.Parallel()
	sub := runsIn(t, harness.New(t, harness.User))
	sub("500 MiB", func(t *testing.T, w *harness.World) {
		const total = 500<<20 + len("head\ntail\n")
		// Buffers reach their full size early on, and memory is flat from there.
		w.Shell("draftbox exec box -- head -c 64M /dev/zero >/dev/null").Must()
		before := map[int]int{}
		for _, pid := range []int{w.ManagerPID(), w.GuestPID()} {
			before[pid] = outputPeak(w, pid)
		}
		const script = "echo head; yes | head -c 500M; echo tail"
		want := w.Shell("(" + script + ") | cksum").Must()
		runsWant(t, w.Shell("draftbox exec box -- sh -c '"+script+"' | cksum").Run(), 0, want, "")
		for pid, peak := range before {
			if now := outputPeak(w, pid); now > peak+128 {
				t.Errorf("%s grew from %d to %d MiB", w.Processes()[pid], peak, now)
			}
		}
		var runs []api.Run
		w.CLI("runs", "box", "--json").JSON(&runs)
		var log api.Output
		w.CLI("logs", "--json", runs[0].ID).JSON(&log)
		if !strings.HasPrefix(log.Stdout, "head\ny\n") || !strings.HasSuffix(log.Stdout, "y\ntail\n") || len(log.Stdout)+int(log.OmittedBytes) != total || len(log.Stdout) > 16<<20 {
			t.Errorf("the log keeps %d bytes and counts %d more", len(log.Stdout), log.OmittedBytes)
		}
		runsWant(t, w.Draftbox("logs", runs[0].ID), 0, log.Stdout, fmt.Sprint(log.OmittedBytes, " bytes"))
	})
	sub("one of two viewers stops", func(t *testing.T, w *harness.World) {
		id := runsDetach(w, "echo ready; { sleep 610; } 2>/dev/null; seq 4000000")
		stopped, reading := w.CLI("logs", "-f", id).Start(), w.CLI("logs", "-f", id).Start()
		stopped.Expect("ready")
		reading.Expect("ready")
		stopped.Signal(syscall.SIGSTOP)
		want := w.Shell("echo ready; seq 4000000").Must()
		w.Kill(runsAwait(w, "sleep 610"))
		runsWant(t, reading.Wait(), 0, want, "")
		stopped.Signal(syscall.SIGCONT)
		if got := stopped.Wait(); got.Code != 0 || !strings.HasSuffix(got.Stdout, "\n4000000\n") || !strings.Contains(got.Stderr, "no longer holds") {
			t.Errorf("the viewer that stopped: %s", got)
		}
	})
	sub("a run's output outlasts its slow reader", func(t *testing.T, w *harness.World) {
		p := w.CLI("run", "--name", "slow", "--", "sh", "-c", "echo ready; { sleep 611; } 2>/dev/null; seq 20000").Start()
		p.Expect("ready")
		p.Signal(syscall.SIGSTOP)
		w.Kill(runsAwait(w, "sleep 611"))
		w.Eventually("the sandbox is removed", func() bool { return len(runsStates(w)) == 1 })
		w.Kill(w.ManagerPID())
		p.Signal(syscall.SIGCONT)
		runsWant(t, p.Wait(), 0, w.Shell("echo ready; seq 20000").Must(), "")
	})
}

func TestOutputOfManySandboxes(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	c, ctx := w.Client(), w.Context()
	const count = 200
	var made sync.WaitGroup
	var all errgroup.Group
	made.Add(count)
	for i := range count {
		all.Go(func() error {
			name := fmt.Sprint("n", i)
			_, err := c.CreateSandbox(ctx, api.CreateSandbox{Name: name, AfterRun: api.AfterRemove})
			made.Done()
			if err != nil {
				return err
			}
			made.Wait()
			got, err := c.CreateRun(ctx, name, api.CreateRun{Command: []api.Text{"printenv", "DRAFTBOX_SANDBOX"}, Wait: true})
			if err != nil || *got.ExitCode != 0 || got.Stdout != name+"\n" {
				return fmt.Errorf("%s: %+v: %w", name, got, err)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	w.Eventually("only the manager and the guest are left", func() bool { return len(w.Processes()) == 2 })
}

func TestOutputLeavesNothingOpen(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.MustDraftbox("create", "--name", "box")
	c, ctx := w.Client(), w.Context()
	manager, guest := w.ManagerPID(), w.GuestPID()
	descriptors := func(pid int) int {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		if err != nil {
			t.Fatal(err)
		}
		return len(entries)
	}
	before := map[int]int{manager: descriptors(manager), guest: descriptors(guest)}
	for i := range 200 {
		request := api.CreateRun{Command: []api.Text{"head", "-1"}, Attach: true, Stdin: true, TTY: i%4 == 1}
		name := "box"
		switch i % 4 {
		case 2:
			request.Command[0] = "no-such-program"
		case 3:
			name = "once"
			if _, err := c.CreateSandbox(ctx, api.CreateSandbox{Name: name, Project: api.Text(w.Project), AfterRun: api.AfterReview}); err != nil {
				t.Fatal(err)
			}
		}
		run, err := c.CreateRun(ctx, name, request)
		if err == nil {
			_, err = c.Attach(ctx, run.ID, client.AttachOptions{Stdin: strings.NewReader("line\n"), Owner: true, Follow: true})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	c.Close()
	w.Eventually("the descriptors are closed", func() bool {
		return descriptors(manager) <= before[manager]+12 && descriptors(guest) <= before[guest]+12
	})
	// At SIGQUIT a Go program lists its goroutines, and those of the runtime, in its log.
	for _, p := range []struct {
		pid int
		log func() string
	}{{manager, w.ManagerLog}, {guest, w.GuestLog}} {
		if err := syscall.Kill(p.pid, syscall.SIGQUIT); err != nil {
			t.Fatal(err)
		}
		runsAwaitEnd(w, p.pid)
		if n := strings.Count(p.log(), "\ncreated by ") - strings.Count(p.log(), "\ncreated by runtime."); n < 1 || n > 40 {
			t.Errorf("%d goroutines are left:\n%s", n, strings.Join(regexp.MustCompile(`created by .*`).FindAllString(p.log(), -1), "\n"))
		}
	}
}
