//go:build linux

package bwrap

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// guestVar names the built guest, for an ordinary user's test in its user namespace.
const guestVar = "DRAFTBOX_TEST_GUEST"

func require(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// v2Tree makes a group without controllers beneath the test's own. Where the
// test may make none, the tree is that of a guest which was given no group.
func v2Tree(t *testing.T) cgroup.Tree {
	membership, err := os.ReadFile("/proc/self/cgroup")
	require(t, err)
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	require(t, err)
	_, own, _ := strings.Cut(string(membership), "0::")
	for _, mount := range mounts {
		dir := filepath.Join(mount.Mountpoint, strings.TrimSpace(own), "draftbox-test-"+strconv.Itoa(os.Getpid()))
		if mount.Root == "/" && os.Mkdir(dir, 0o755) == nil {
			t.Cleanup(func() { require(t, os.Remove(dir)) })
			return cgroup.Tree{Version: 2, Dirs: map[string]string{"none": dir}}
		}
	}
	return cgroup.Tree{Version: 2}
}

// On v2 PID 1 forks with clone3, which it must allow itself and no run.
func TestRunsStartInTheirV2Group(t *testing.T) {
	guest, user := os.Getenv(guestVar), layer.User{}
	if guest == "" {
		guest, user = filepath.Join(t.TempDir(), "guest"), layer.User{UID: 60900, GID: 60900, Borrowed: true}
		build := exec.Command("go", "build", "-o", guest, "../cmd/draftbox-guest")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		require(t, os.Chmod(guest, 0o755))
	}
	if os.Geteuid() != 0 {
		again := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), guestVar+"="+guest)
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}

	defer unix.Umask(unix.Umask(0))
	self, err := os.Open(guest)
	require(t, err)
	defer self.Close()
	etc, err := hostimage.Etc("/etc", filepath.Join(t.TempDir(), "etc"))
	require(t, err)
	host := &Host{User: user, Cgroups: v2Tree(t), Self: self}
	s, err := host.Start(Config{
		Spec: wire.Spec{ID: "sb_v2", Name: "v2", Seccomp: "default"}, Dir: layer.Dir(t.TempDir()), Etc: etc,
		Account: Account{Name: "user", Home: "/home/user", UID: 1000, GID: 1000},
		Image:   hostimage.Find(hostimage.Request{Home: "/home/user"}),
	})
	require(t, err)
	defer s.Close()

	runs := 0
	// A large environment makes PID 1 collect garbage between forks.
	env := []string{"PATH=/usr/bin:/bin", "BULK=" + strings.Repeat("x", 100_000)}
	run := func(argv ...string) string {
		runs++
		p, err := s.Spawn(pid1.Command{Run: runs, Argv: argv, Env: env, Dir: "/"})
		require(t, err)
		defer p.Stdout.Close()
		defer p.Stderr.Close()
		out, err := io.ReadAll(io.MultiReader(p.Stdout, p.Stderr))
		require(t, err)
		if exit := <-p.Exit; exit.Status != 0 {
			t.Fatalf("run %d ended with %+v: %s", runs, exit, out)
		}
		return string(out)
	}
	// Its renames keep the listener busy while PID 1 forks.
	run("sh", "-c", "cd /tmp; touch a; while mv a b; do mv b a; done >/dev/null 2>&1 &")
	grouped := len(host.Cgroups.Dirs) > 0
	for range 300 {
		if got := run("grep", "^0::", "/proc/self/cgroup"); strings.HasSuffix(got, "/sb_v2/work\n") != grouped {
			t.Fatalf("run %d is in %q", runs, got)
		}
	}
	if got := run("grep", "^0::", "/proc/1/cgroup"); strings.HasSuffix(got, "/sb_v2/init\n") != grouped {
		t.Errorf("PID 1 is in %q", got)
	}
	// The kernel itself would answer these arguments with EINVAL.
	if got := run("perl", "-e", fmt.Sprintf("syscall(%d, 0, 0); print $!+0", unix.SYS_CLONE3)); got != strconv.Itoa(int(unix.ENOSYS)) {
		t.Errorf("a run's clone3 failed with error %s, want ENOSYS", got)
	}
}
