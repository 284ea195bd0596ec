//go:build linux

package seccomp

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A filter cannot be removed, so none may land on the main thread, which never ends.
func init() { runtime.LockOSThread() }

// inChild runs test in a new copy of the test binary.
func inChild(t *testing.T, test func()) {
	const marker = "SECCOMP_TEST_CHILD"
	if os.Getenv(marker) != "" {
		test()
		return
	}
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", pattern, "-test.v", "-test.timeout=5m")
	cmd.Env = append(os.Environ(), marker+"=1", "GOMAXPROCS=2", "GOGC=off")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
}

// filtered runs work on a thread with the filter, as PID 1 does, and passes its calls to answer.
func filtered(t *testing.T, program []byte, work func(), answer func(Listener, Call) error) {
	installed, done := make(chan error), make(chan struct{})
	var fd int
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var err error
		fd, err = Install(program)
		if installed <- err; err == nil {
			work()
		}
	}()
	must(t, <-installed)
	calls := make(chan Call)
	go func() {
		for {
			c, err := Listener(fd).Receive()
			if err != nil {
				return
			}
			calls <- c
		}
	}()
	for {
		select {
		case c := <-calls:
			must(t, answer(Listener(fd), c))
		case <-done:
			return
		}
	}
}

func compiled(t testing.TB, level, docker string) []byte {
	program, err := Compile(level, []byte(docker), false)
	must(t, err)
	return program
}

func (c attempt) make() unix.Errno {
	var a [6]uintptr
	for i, arg := range c.args {
		a[i] = uintptr(arg)
	}
	_, _, errno := unix.Syscall6(uintptr(slices.Index(native().calls, c.name)), a[0], a[1], a[2], a[3], a[4], a[5])
	return errno
}

func TestWallsOnTheKernel(t *testing.T) {
	attempts := slices.DeleteFunc(append(slices.Clone(walled), try("renameat2", 0, 0, 0, 0, unix.RENAME_WHITEOUT)),
		func(c attempt) bool { return !slices.Contains(native().calls, c.name) })
	errnos := map[string]unix.Errno{
		"socket": unix.EAFNOSUPPORT, "socketpair": unix.EAFNOSUPPORT, "openat2": unix.ENOSYS, "io_uring_setup": unix.ENOSYS,
	}
	for _, level := range append(levels, "custom") {
		t.Run(level, func(t *testing.T) {
			inChild(t, func() {
				var want, got []string
				filtered(t, compiled(t, level, allowAll), func() {
					for _, c := range attempts {
						want = append(want, c.name)
						errno, special := errnos[c.name]
						if !special {
							errno = unix.EPERM
						}
						if got := c.make(); got != errno {
							t.Errorf("%v: got %v, want %v", c, got, errno)
						}
					}
					if errno := try("clone3").make(); errno != unix.ENOSYS {
						t.Errorf("clone3: %v", errno)
					}
				}, func(l Listener, c Call) error {
					if !c.Rename {
						got = append(got, c.Name)
					}
					return l.Deny(c)
				})
				if !slices.Equal(got, want) {
					t.Errorf("reported %v, want %v", got, want)
				}
				if errno := try("openat2").make(); errno == unix.ENOSYS {
					t.Error("the filter spread to another thread")
				}
			})
		})
	}
}

func TestListenerAnswers(t *testing.T) {
	inChild(t, func() {
		t.Chdir(t.TempDir())
		must(t, os.WriteFile("a", nil, 0o644))
		var results []error
		var tid atomic.Int64
		seen := 0
		filtered(t, compiled(t, "default", ""), func() {
			tid.Store(int64(unix.Gettid()))
			for _, to := range []string{"pretended", "failed", "b"} {
				results = append(results, unix.Renameat(unix.AT_FDCWD, "a", unix.AT_FDCWD, to))
			}
		}, func(l Listener, c Call) (err error) {
			if dir, _, _, _, _ := c.RenameArgs(); !c.Rename || dir != unix.AT_FDCWD || int64(c.Pid) != tid.Load() || !l.Valid(c) {
				t.Errorf("received %+v", c)
			}
			switch seen++; seen {
			case 1:
				err = l.Return(c, 0)
			case 2:
				err = l.Return(c, unix.EXDEV)
			default:
				err = l.Continue(c)
			}
			if l.Valid(c) {
				t.Error("an answered call is still valid")
			}
			return err
		})
		if _, err := os.Stat("b"); err != nil || !slices.Equal(results, []error{nil, unix.EXDEV, nil}) {
			t.Errorf("results %v; %v", results, err)
		}
	})
}

func TestAnsweringADeadCaller(t *testing.T) {
	inChild(t, func() {
		cmd := exec.Command("mv", "a", "b")
		cmd.Dir = t.TempDir()
		must(t, os.WriteFile(cmd.Dir+"/a", nil, 0o644))
		ended := make(chan error, 1)
		filtered(t, compiled(t, "default", ""), func() { ended <- cmd.Run() }, func(l Listener, c Call) error {
			if !c.Rename {
				return l.Deny(c)
			}
			must(t, unix.Kill(c.Pid, unix.SIGKILL))
			if err := <-ended; err == nil || l.Valid(c) {
				t.Errorf("the caller ended with %v, and its call must be void", err)
			}
			return l.Continue(c)
		})
	})
}

func TestNotifyClone3(t *testing.T) {
	inChild(t, func() {
		var got []error
		first := true
		filtered(t, NotifyClone3(compiled(t, "default", "")), func() {
			got = []error{try("clone3").make(), try("clone3").make(), try("mount").make()}
		}, func(l Listener, c Call) error {
			if first {
				first = false
				return l.Continue(c)
			}
			return l.Deny(c)
		})
		if want := []error{unix.EINVAL, unix.ENOSYS, unix.EPERM}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestKernelTakesALongProgram(t *testing.T) {
	inChild(t, func() {
		var even, odd error
		filtered(t, compiled(t, "custom", evenOffsets(600)), func() {
			even, odd = try("lseek", closedFD, 2).make(), try("lseek", closedFD, 3).make()
		}, Listener.Deny)
		if !errors.Is(even, unix.EBADF) || !errors.Is(odd, unix.EPERM) {
			t.Errorf("got %v and %v", even, odd)
		}
	})
}

func BenchmarkInstall(b *testing.B) {
	program := compiled(b, "default", "")
	var total time.Duration
	for b.Loop() {
		done := make(chan error)
		go func() {
			runtime.LockOSThread()
			start := time.Now()
			fd, err := Install(program)
			total += time.Since(start)
			done <- errors.Join(err, unix.Close(fd))
		}()
		must(b, <-done)
	}
	b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "ns/op")
}
