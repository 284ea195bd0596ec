//go:build linux && wine

package wine_test

import (
	"bufio"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// world is a Windows user's home, and a Linux account that plays their VM.
type world struct {
	*testing.T
	env []string
	// dir is the current folder, as Windows spells it.
	dir, home string
}

func newWorld(t *testing.T) *world {
	vm := top + "/vm"
	check(t, os.MkdirAll(vm+"/bin", 0o755))
	// So nothing is provisioned, and no clock is set.
	check(t, os.WriteFile(vm+"/bin/sudo", []byte("#!/bin/sh\ncat >/dev/null\n"), 0o755))
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	check(t, err)
	secret := rand.Text()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go relay(conn, secret, vm)
		}
	}()
	w := &world{T: t, dir: `C:\`, home: `C:\Zoë & Co\state #1`}
	w.env = []string{"DRAFTBOX_HOME=" + w.home, "WINE_TEST_RELAY=" + listener.Addr().String() + " " + secret}
	t.Cleanup(func() {
		defer listener.Close()
		if w.ok("shutdown"); t.Failed() {
			log, _ := os.ReadFile(onLinux(w.home) + "/manager.log")
			t.Logf("the manager's log:\n%s", log)
		}
	})
	return w
}

// frame is output, or with no Stream the exit code.
type frame struct {
	Stream, Code int
	Data         []byte
}

type frameWriter struct {
	mu     *sync.Mutex
	frames *gob.Encoder
	stream int
}

func (w frameWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(p), w.frames.Encode(frame{Stream: w.stream, Data: p})
}

// relay is sshd for the stand-in ssh.
func relay(conn net.Conn, secret, home string) {
	defer conn.Close()
	var offered, command string
	input := bufio.NewReader(conn)
	line, _ := input.ReadString('\n')
	if _, err := fmt.Sscanf(line, "%q %q", &offered, &command); err != nil || offered != secret {
		return
	}
	mu, frames := new(sync.Mutex), gob.NewEncoder(conn)
	cmd := exec.Command("sh", "-c", command)
	cmd.Env, cmd.WaitDelay = []string{"HOME=" + home, "PATH=" + home + "/bin:/usr/bin:/bin"}, time.Second
	cmd.Stdout, cmd.Stderr = frameWriter{mu, frames, 1}, frameWriter{mu, frames, 2}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(stdin, input)
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, input)
	}()
	_ = cmd.Wait()
	_ = frames.Encode(frame{Code: cmd.ProcessState.ExitCode()})
	<-drained
}

// in is the same world for a subtest.
func (w *world) in(t *testing.T, dir string) *world {
	check(t, os.MkdirAll(onLinux(dir), 0o755))
	return &world{t, w.env, dir, w.home}
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := wine("wine", append([]string{programs + `\draftbox.exe`}, args...)...)
	cmd.Dir, cmd.Env = onLinux(w.dir), append(cmd.Env, w.env...)
	return cmd
}

func (w *world) try(args ...string) result {
	w.Helper()
	r, err := capture(w.command(args...))
	check(w.T, err)
	return r
}

func (w *world) ok(args ...string) result {
	w.Helper()
	r := w.try(args...)
	if r.code != 0 {
		w.Fatalf("draftbox %q ended with %d:\n%s%s", args, r.code, r.stdout, r.stderr)
	}
	return r
}

func (w *world) refuses(why string, args ...string) {
	w.Helper()
	if r := w.try(args...); r.code == 0 || !strings.Contains(r.stderr, why) {
		w.Errorf("draftbox %q ended with %d, and does not say %q:\n%s%s", args, r.code, why, r.stdout, r.stderr)
	}
}

// inside runs a script in a sandbox.
func (w *world) inside(sandbox, script string) string {
	w.Helper()
	r := w.ok("exec", sandbox, "--", "sh", "-ec", script)
	w.equal("stderr", r.stderr, "")
	return r.stdout
}

// sh runs a script on Linux, in the current folder.
func (w *world) sh(script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = onLinux(w.dir), []string{"PATH=/usr/bin:/bin", "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (w *world) equal(what, got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}
