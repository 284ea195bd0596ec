package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// wallsJSON runs a script with `exec --json`.
func wallsJSON(t *testing.T, w *harness.World, name, script string) (run api.RunResult) {
	t.Helper()
	result := w.Draftbox("exec", name, "--json", "--", "sh", "-c", script)
	if err := json.Unmarshal([]byte(result.Stdout), &run); err != nil || run.ExitCode == nil {
		t.Fatalf("%s\ngave no ended run (%v): %s", script, err, result)
	}
	return run
}

func wallsSeccomp(w *harness.World, level string) string {
	return wallsCreate(w, "--profile", w.Write(filepath.Join(w.Dir, level+".yaml"), "extends: standard\nseccomp: "+level+"\n"))
}

func TestWallsSeparateProcesses(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		// The manager and the guest start with a variable and a descriptor that no run may get.
		w.Setenv("CANARY", wallsSecret)
		file := w.Write(filepath.Join(w.Dir, "open"), wallsSecret)
		holding := func(command string) wallsShell {
			return func(script string) harness.Result {
				return w.Host("sh", "-c", `exec 7<"$1" 8<.; `+command+` sh -c "$2"`, "sh", file, script).Run()
			}
		}
		wallsHolds(t, holding("draftbox run --"), holding(""), wallsRead("/dev/fd/7"), "test -e /dev/fd/8")
		host, inside := wallsHost(w), wallsSandbox(w)
		// The fourth is the listing's own.
		if got := inside.allows(t, "exec ls /proc/self/fd"); got != "0\n1\n2\n3\n" {
			t.Errorf("a run's descriptors are %q", got)
		}
		wallsHolds(t, inside, wallsSandbox(w, "--env", "CANARY"), "env | grep CANARY", wallsRead("/proc/[0-9]*/environ"))
		wallsHolds(t, inside, host, "env | grep DRAFTBOX_HOME")

		for _, kind := range []string{"cgroup", "ipc", "mnt", "net", "pid", "user", "uts"} {
			script := "readlink /proc/self/ns/" + kind
			if got := inside.allows(t, script); got == host.allows(t, script) {
				t.Fatalf("the sandbox shares %s with the host", got)
			}
		}
		status := inside.allows(t, "cat /proc/self/status")
		for _, set := range []string{"Inh", "Prm", "Eff", "Bnd", "Amb"} {
			if !strings.Contains(status, "Cap"+set+":\t0000000000000000\n") {
				t.Errorf("Cap%s is not empty:\n%s", set, status)
			}
		}
		if !strings.Contains(status, "NoNewPrivs:\t1\n") || !strings.Contains(status, "Seccomp:\t2\n") {
			t.Errorf("a run is not confined:\n%s", status)
		}

		canary := w.Host("sh", "-c", "echo up; read _", wallsSecret).Start()
		canary.Expect("up")
		// The brackets keep the search from finding itself.
		const search = "grep -qs 'canar[y]-4f1c' /proc/[0-9]*/cmdline"
		wallsHolds(t, inside, host, search)
		// A shell that happens to have the canary's number inside ignores the signal.
		inside(fmt.Sprintf("trap '' TERM; kill -TERM %d", canary.PID()))
		host.allows(t, fmt.Sprintf("kill -KILL %d", canary.PID()))
		if result := canary.Wait(); result.Code != -9 {
			t.Errorf("the canary should live until the host kills it: %s", result)
		}
		inside.allows(t, `sleep 600 & kill -TERM $!; wait $!; test $? = 143`)
	})
}

func TestWallsCloseTheNetwork(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		listen := func(network, address string) net.Addr {
			listener, err := net.Listen(network, address)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = listener.Close() })
			return listener.Addr()
		}
		socket := func(path string) string {
			listen("unix", path)
			w.Chmod(path, 0o777)
			return fmt.Sprintf("socket.AF_UNIX, %q", path)
		}
		connect := func(target string) string {
			return wallsPython("family, address = " + target + "\nsocket.socket(family).connect(address)")
		}
		manager, err := url.Parse(w.Endpoint())
		if err != nil {
			t.Fatal(err)
		}
		mounted, abstract := w.Mkdir(filepath.Join(w.Dir, "m")), "@"+w.Dir
		listen("unix", abstract)
		tcp := fmt.Sprintf(`socket.AF_INET, ("127.0.0.1", %d)`, listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port)
		named, inMount := fmt.Sprintf(`socket.AF_UNIX, "\0" + %q`, abstract[1:]), socket(mounted+"/s")
		inProject := socket(w.Path("s"))
		host, inside := wallsHost(w), wallsSandbox(w, "--mount", mounted+":"+mounted+":ro")

		for _, target := range []string{
			tcp, named, inMount, inProject, socket(w.Dir + "/s"),
			`socket.AF_INET, ("127.0.0.1", ` + manager.Port() + `)`,
			fmt.Sprintf("socket.AF_UNIX, %q", w.Paths().Socket()),
			fmt.Sprintf("socket.AF_UNIX, %q", filepath.Join(w.Paths().Guest(), wire.SocketName)),
		} {
			wallsHolds(t, inside, host, connect(target))
		}
		wallsSandbox(w, "--mount", mounted+":"+mounted+":rw").allows(t, connect(inMount))
		wallsMentions(t, w.Draftbox("run", "--mount", mounted+"/s:/mnt/s:ro", "--", "true"), 125, "socket")
		inside.allows(t, wallsPython(`
assert [name for _, name in socket.if_nameindex()] == ["lo"]
for family, address in (`+tcp+`), (`+named+`), (socket.AF_UNIX, "/tmp/s"), (socket.AF_UNIX, "own"):
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    socket.socket(family).connect(address)`))
	})
}

func TestWallsProtectPID1(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		// The widest level, where only PID 1's own defences are left.
		name := wallsSeccomp(w, "development")
		inside := wallsIn(w, name)
		if got := inside.allows(t, "cat /proc/1/comm"); got != "draftbox-init\n" {
			t.Fatalf("PID 1 is %q, and not the sandbox's own", got)
		}
		child := strings.TrimSpace(inside.allows(t, "sleep 600 >/dev/null 2>&1 & echo $!"))
		for _, action := range []string{
			`call("ptrace", 0x4206, PID, None, None) # PTRACE_SEIZE`,
			`open("/proc/PID/mem", "r+b")`,
			`open("/proc/PID/environ")`,
			`os.readlink("/proc/PID/fd/1")`,
			`os.listdir("/proc/PID/root")`,
		} {
			inside.refuses(t, wallsPython(strings.ReplaceAll(action, "PID", "1")))
			inside.allows(t, wallsPython(strings.ReplaceAll(action, "PID", child)))
		}
		inside.refuses(t, wallsPython("resource.prlimit(1, resource.RLIMIT_NOFILE, (64, 64))"))
		inside.allows(t, wallsPython("resource.prlimit(0, resource.RLIMIT_NOFILE, (64, 64))"))
	})
}

func TestWallsKeepSignalsFromPID1(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		name := wallsSeccomp(w, "development")
		inside := wallsIn(w, name)
		if got := inside.allows(t, "cat /proc/1/comm"); got != "draftbox-init\n" {
			t.Fatalf("PID 1 is %q, and not the sandbox's own", got)
		}
		child := strings.TrimSpace(inside.allows(t, "sleep 600 >/dev/null 2>&1 & echo $!"))
		// Many rounds, each signal after a SIGURG: a thread blocks signals while it
		// handles one, and the kernel treats a blocked signal differently.
		inside.allows(t, wallsPython(`
threads = [int(name) for name in os.listdir("/proc/1/task")]
for _ in range(20):
    for thread in threads:
        for number in range(1, 65):
            libc.kill(thread, signal.SIGURG)
            libc.kill(thread, number)
            libc.sigqueue(thread, number, None)
            libc.tgkill(1, thread, number)`))
		// So does the thread that forks a run, for longer.
		storm := w.CLI("exec", name, "--", "sh", "-c", `echo up; while :; do for t in /proc/1/task/*; do kill -TERM ${t##*/}; done; done`).Start()
		storm.Expect("up")
		for range 20 {
			inside.allows(t, "true")
		}
		if storm.Ended() {
			t.Fatalf("the signals stopped: %s", storm.Wait())
		}
		// A sandbox that had died and started again would have lost the child.
		inside.allows(t, "grep -q sleep /proc/"+child+"/comm && kill -TERM "+child)
		inside.allows(t, "grep -q '^SigIgn:.0*$' /proc/self/status && grep -q '^SigBlk:.0*$' /proc/self/status")
	})
}

func TestWallsNameDeniedCalls(t *testing.T) {
	wallsEach(t, func(t *testing.T, w *harness.World) {
		minimal, standard, widest := wallsSeccomp(w, "minimal"), wallsCreate(w), wallsSeccomp(w, "development")
		for _, c := range []struct{ call, code, denies, allows string }{
			{"socket", "socket.socket()", minimal, standard},
			{"setpriority", "os.setpriority(os.PRIO_PROCESS, 0, 19)", minimal, standard},
			{"personality", `call("personality", 0)`, standard, widest},
		} {
			script := wallsPython(c.code)
			wallsMentions(t, wallsIn(w, c.denies)(script), 1, "denied system calls: ", c.call)
			run := wallsJSON(t, w, c.denies, script)
			if !slices.ContainsFunc(run.Denied, func(d api.Denial) bool { return d.Name == c.call && d.Count > 0 }) {
				t.Errorf("%s is not among %+v", c.call, run.Denied)
			}
			if result := wallsIn(w, c.allows)(script); result.Code != 0 || result.Stderr != "" {
				t.Errorf("a wider level should allow %s: %s", c.call, result)
			}
		}
		// No level allows a new user namespace, with its capabilities.
		inside := wallsIn(w, widest)
		wallsMentions(t, inside("unshare --user true"), 1, "denied system calls: unshare")
		inside.allows(t, wallsPython(`call("unshare", 0x400) # CLONE_FILES`))
	})
}
