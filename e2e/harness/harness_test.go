//go:build linux

package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

func TestCommandsRunAsTheUserInACleanWorld(t *testing.T) {
	t.Setenv("CANARY", "leaked")
	before := readOrEmpty("/proc/self/cgroup")
	Each(t, func(t *testing.T, w *World) {
		if (w.UID == 0) != (w.Who == Root) {
			t.Errorf("%s has uid %d", w.Who, w.UID)
		}
		w.Repo(map[string]string{"a/b.txt": "b\n"})
		got := w.Shell(`id -u; pwd; stat -c %u b.txt; git log --format=%ae; echo "[$CANARY]"; cat; echo oops >&2; exit 3`).In("a").Stdin("input").Run()
		want := Result{fmt.Sprintf("%d\n%s/a\n%[1]d\n%[3]s\n[]\ninput", w.UID, w.Project, GitEmail), "oops\n", 3}
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		for _, dir := range w.cgroups {
			w.Host("sh", "-c", `grep -qx $$ "$0/cgroup.procs" && mkdir "$0/child" && rmdir "$0/child"`, dir).Must()
		}
	})
	if after := readOrEmpty("/proc/self/cgroup"); after != before {
		t.Errorf("the test process moved from\n%s\nto\n%s", before, after)
	}
}

func TestAUserWithoutCgroupsGetsNoLimits(t *testing.T) {
	t.Parallel()
	w := New(t, User, WithoutCgroups())
	if got := w.Draftbox("run", "--mem", "64m", "--", "true"); got.Code != 125 {
		t.Errorf("a limit was accepted: %s", got)
	}
	w.MustDraftbox("run", "--", "true")
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	Each(t, func(t *testing.T, w *World) {
		p := w.Shell(`stty size; read line; stty size; echo "got $line"; exec cat`).StartPTY()
		p.Expect("24 80")
		p.Resize(30, 100)
		p.Send("this\n")
		p.Expect("30 100")
		if match := p.ExpectMatch(`got (\w+)\r`); match[1] != "this" {
			t.Errorf("matched %q", match)
		}
		p.Signal(syscall.SIGTERM)
		if got := p.Wait(); got.Code != -int(syscall.SIGTERM) {
			t.Error(got)
		}
	})
}

func TestManagerAndGuestAreFound(t *testing.T) {
	t.Parallel()
	Each(t, func(t *testing.T, w *World) {
		name := strings.TrimSpace(w.MustDraftbox("create"))
		processes := w.Processes()
		if manager, guest := processes[w.ManagerPID()], processes[w.GuestPID()]; !strings.Contains(manager, "draftboxd") || !strings.Contains(guest, "draftbox-guest") {
			t.Errorf("the manager is %q and the guest is %q, of %v", manager, guest, processes)
		}
		if _, err := w.Client().Sandbox(w.Context(), name); err != nil {
			t.Error(err)
		}
		var sandbox struct{ Name string }
		if w.HTTP(w.Token("owner")).Do("GET", "/v1/sandboxes/"+name, nil).JSON(&sandbox); sandbox.Name != name {
			t.Errorf("got %q, want %q", sandbox.Name, name)
		}
	})
}

func TestCopiedModulesBuildOffline(t *testing.T) {
	t.Parallel()
	w := New(t, User, WithToolchains())
	w.CopyGoModules("golang.org/x/sync/errgroup")
	w.WriteAll(map[string]string{"go.mod": readOrEmpty("../../go.mod"), "go.sum": readOrEmpty("../../go.sum")})
	if dir := w.Host("go", "list", "-f", "{{.Dir}}", "golang.org/x/sync/errgroup").Env("GOPROXY=off").Must(); !strings.HasPrefix(dir, w.Home) {
		t.Errorf("the module is in %s", dir)
	}
}

// recorder keeps the failures that a test expects.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestWhatGoesWrongFailsTheTest(t *testing.T) {
	t.Parallel()
	for want, mistake := range map[string]func(*World){
		"processes are left": func(w *World) { w.Shell("sleep 300 >/dev/null 2>&1 &").Must() },
		"data race":          func(w *World) { w.Write(w.Paths().Log(), "WARNING: DATA RACE\n") },
		"was killed after":   func(w *World) { w.Host("sleep", "300").Within(time.Millisecond).Run() },
		"never printed":      func(w *World) { w.Host("echo", "this").Start().Expect("that") },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := &recorder{TB: t}
			var w *World
			// Registered first, so it runs after the world's own clean-up.
			t.Cleanup(func() {
				if !slices.ContainsFunc(r.failures, func(failure string) bool { return strings.Contains(failure, want) }) {
					t.Errorf("the failures were %q", r.failures)
				}
				Eventually(t, "no process is left", func() bool { return len(w.Processes()) == 0 })
				for _, dir := range append(w.cgroups, w.Dir) {
					if _, err := os.Stat(dir); err == nil {
						t.Errorf("%s is left", dir)
					}
				}
			})
			w = New(r, User)
			mistake(w)
		})
	}
}
