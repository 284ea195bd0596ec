//go:build linux

package cgroup

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const nobody = 65534

// The main thread stays out of the groups, as it does in PID 1.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "pid1" {
		code := make(chan int)
		go func() { code <- actAsPid1(os.Args[2], os.Args[3]) }()
		os.Exit(<-code)
	}
	os.Exit(m.Run())
}

// actAsPid1 runs a script in the group whose entries start at descriptor 3. They are tasks files,
// of which there are as many as entries says, or else one v2 folder.
func actAsPid1(entries, script string) int {
	runtime.LockOSThread()
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	count, err := strconv.Atoi(entries)
	if err != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: 3}
	}
	for i := range count {
		if _, err := unix.Write(3+i, []byte("0")); err != nil {
			fmt.Println(err)
			return 125
		}
	}
	if err := cmd.Run(); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func pid1(t *testing.T, g *Group, script string) *exec.Cmd {
	entries, err := g.Entries()
	must(t, err)
	start, err := g.InitDir()
	must(t, err)
	t.Cleanup(func() {
		for _, f := range append(entries, start) {
			_ = f.Close()
		}
	})
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "pid1", strconv.Itoa(len(entries)), script)
	cmd.ExtraFiles = entries
	if start != nil {
		cmd.Args[2] = "folder"
		cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(start.Fd())}
	}
	return cmd
}

// startReady starts a script and waits for it to print "ready". Its input stays open.
func startReady(t *testing.T, cmd *exec.Cmd) {
	in, out, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	cmd.Stdin = in
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		rest, _ := io.ReadAll(stdout)
		t.Fatalf("the script said %q %q: %v", line, rest, err)
	}
}

// withTree runs test in a real tree beneath the test's own group. Where there can be none,
// it checks that the reasons and a fix are given.
func withTree(t *testing.T, test func(Tree)) {
	before := read("/proc/self", "cgroup")
	tree := Claim(fmt.Sprintf("draftbox-test-%d", os.Getpid()), false)
	t.Cleanup(func() { must(t, tree.Destroy()) })
	if after := read("/proc/self", "cgroup"); after != before {
		t.Fatalf("Claim moved its caller to %s", after)
	}
	if len(tree.Missing) == 0 {
		test(tree)
		return
	}
	own := thisHost().locate()
	for _, c := range controllers {
		if (tree.Dirs[c] == "") == (tree.Missing[c] == "") || tree.Hint() == "" {
			t.Errorf("%s needs a folder or a reason, and a hint: %+v", c, tree)
		}
		if reason := tree.Missing[c]; reason != "" && own.version == 1 && unix.Access(own.dirs[c], unix.W_OK) == nil {
			t.Errorf("%s is writable, yet missing: %s", own.dirs[c], reason)
		}
	}
	t.Log(tree.Missing)
}

func TestMemoryLimit(t *testing.T) {
	withTree(t, func(tree Tree) {
		g, err := tree.Create("a", Limits{Memory: 16 << 20}, -1)
		must(t, err)
		for _, bytes := range []int64{64 << 20, 32 << 20, 0, 16 << 20} {
			must(t, g.Set(Limits{Memory: bytes}))
			for _, file := range []string{limitFile(tree.Version, memory), "memory.memsw.limit_in_bytes"} {
				if got := read(g.limited[memory], file); bytes > 0 && exists(g.limited[memory], file) && got != strconv.FormatInt(bytes, 10) {
					t.Fatalf("%s is %s, want %d", file, got, bytes)
				}
			}
		}
		const hog = "exec dd if=/dev/zero of=/dev/null bs=64M count=1"
		if out, _ := pid1(t, g, hog).Output(); string(out) != "signal: killed\n" || g.OOMKills() != 1 {
			t.Errorf("PID 1 said %q after %d kills", out, g.OOMKills())
		}
		must(t, g.Set(Limits{Memory: 256 << 20}))
		must(t, pid1(t, g, hog).Run())
	})
}

func TestPidsLimit(t *testing.T) {
	withTree(t, func(tree Tree) {
		g, err := tree.Create("a", Limits{Pids: 3}, -1)
		must(t, err)
		if err := pid1(t, g, "true | true").Run(); err != nil {
			t.Errorf("three processes must fit: %v", err)
		}
		must(t, g.Set(Limits{Pids: 1}))
		err = pid1(t, g, "true | true").Run()
		if _, refused := g.Pids(); err == nil || refused == 0 {
			t.Errorf("error %v, %d forks refused", err, refused)
		}
		must(t, g.Set(Limits{Pids: 1 << 30}))
	})
}

func TestCPULimit(t *testing.T) {
	withTree(t, func(tree Tree) {
		file := limitFile(tree.Version, cpu)
		must(t, write(tree.Dirs[cpu], file, "50000"))
		g, err := tree.Create("a", Limits{CPU: 4}, -1) // above its parent's
		must(t, err)
		must(t, g.Set(Limits{CPU: 0.25}))
		if got := listed(g.limited[cpu], file); got[0] != "25000" {
			t.Errorf("the quota is %v", got)
		}
		must(t, g.Set(Limits{CPU: 1e30}))
		if got := listed(g.limited[cpu], file); got[0] == "25000" {
			t.Error("the quota was not raised")
		}
	})
}

func TestDestroyKillsWhatIsLeft(t *testing.T) {
	withTree(t, func(tree Tree) {
		g, err := tree.Create("a", Limits{}, -1)
		must(t, err)
		cmd := pid1(t, g, "exec 9<&0; cat <&9 & cat <&9 & echo ready; wait")
		startReady(t, cmd)
		if current, _ := g.Pids(); current != 3 {
			t.Errorf("counted %d processes, want 3", current)
		}
		again := Claim(fmt.Sprintf("draftbox-test-%d", os.Getpid()), false)
		must(t, again.Destroy())
		if err := cmd.Wait(); err == nil || exists(tree.Dirs[pids], ".") {
			t.Errorf("PID 1 ended with %v; left %v", err, children(tree.Dirs[pids]))
		}
		must(t, g.Destroy())
	})
}

// The rights to start a process in a v2 group need no controller, so a hybrid machine can show them.
func TestV2RightsOnTheKernel(t *testing.T) {
	h := thisHost()
	_, path, _ := strings.Cut(h.membership, "0::")
	own, err := h.folder(path, isV2)
	id := fmt.Sprintf("draftbox-test-v2-%d", os.Getpid())
	g := &Group{version: 2}
	t.Cleanup(func() { must(t, g.Destroy()) })
	if err != nil || !isRoot() || unix.Access(own, unix.W_OK) != nil {
		if tree := h.claim(id, false, nil); tree.Version == 2 && len(tree.Dirs) > 0 {
			t.Errorf("claimed %+v without a group that hands controllers down: %v", tree, tree.Destroy())
		} else {
			must(t, tree.Destroy())
		}
		return
	}
	must(t, g.create([]string{own}, id, Limits{}, nobody))
	asUser := func(uid uint32, script string) *exec.Cmd {
		cmd := pid1(t, g, script)
		cmd.Dir, cmd.SysProcAttr.Credential = "/", &syscall.Credential{Uid: uid, Gid: uid}
		return cmd
	}
	if out, _ := asUser(nobody-1, "true").Output(); !strings.Contains(string(out), "permission denied") {
		t.Errorf("another user got %q", out)
	}
	cmd := asUser(nobody, "echo ready; read line")
	startReady(t, cmd)
	top := own + "/" + id
	if !slices.Equal(listed(top, "init/cgroup.procs"), []string{strconv.Itoa(cmd.Process.Pid)}) || len(listed(top, "work/cgroup.procs")) != 1 {
		t.Error("PID 1 must be in init, and the run in work")
	}
	must(t, g.Destroy())
	if err := cmd.Wait(); err == nil || exists(own, id) {
		t.Errorf("PID 1 ended with %v; left %v", err, children(top))
	}
}

func BenchmarkCreateAndDestroy(b *testing.B) {
	tree := Claim(fmt.Sprintf("draftbox-bench-%d", os.Getpid()), false)
	defer func() { _ = tree.Destroy() }()
	for b.Loop() {
		g, err := tree.Create("a", Limits{CPU: 1, Memory: 1 << 28, Pids: 100}, -1)
		if err != nil || g.Destroy() != nil {
			b.Fatal("create or destroy failed:", err)
		}
	}
}
