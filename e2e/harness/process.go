//go:build linux

package harness

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A Process is a command in the background. It is killed when its world ends.
type Process struct {
	command        *Command
	cmd            *exec.Cmd
	input          io.WriteCloser
	terminal       *os.File
	stdout, stderr transcript
	overdue        atomic.Bool
	done           chan struct{}
	err            error
}

// Start starts the command on pipes. Unless it was given an input, its stdin
// stays open for [Process.Send].
func (c *Command) Start() *Process {
	c.w.t.Helper()
	p := &Process{command: c, cmd: c.prepare()}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = c.stdin, &p.stdout, &p.stderr
	if c.stdout != nil {
		p.cmd.Stdout = c.stdout
	}
	if c.stdin == nil {
		var err error
		p.input, err = p.cmd.StdinPipe()
		c.w.check(err)
	}
	p.start(func() {})
	return p
}

// StartPTY starts the command on a terminal of 24 rows and 80 columns. All that
// the terminal shows counts as stdout.
func (c *Command) StartPTY() *Process {
	c.w.t.Helper()
	master, slave, err := pty.Open()
	c.w.check(err)
	defer slave.Close()
	c.w.t.Cleanup(func() { _ = master.Close() })
	c.w.check(slave.Chown(c.w.UID, -1))

	p := &Process{command: c, cmd: c.prepare(), input: master, terminal: master}
	p.cmd.Env = append([]string{"TERM=xterm"}, p.cmd.Env...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr.Setctty = slave, slave, slave, true
	p.Resize(24, 80)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		var screen io.Writer = &p.stdout
		if c.stdout != nil {
			screen = c.stdout
		}
		_, _ = io.Copy(screen, master) // a terminal ends with EIO
	}()
	p.start(func() {
		select {
		case <-drained:
		case <-time.After(exitTime):
		}
	})
	return p
}

func (p *Process) start(drain func()) {
	w := p.command.w
	w.t.Helper()
	w.check(p.cmd.Start())
	p.done = make(chan struct{})
	timer := time.AfterFunc(p.command.limit, func() {
		p.overdue.Store(true)
		_ = p.cmd.Process.Kill()
	})
	go func() {
		defer close(p.done)
		p.err = p.cmd.Wait()
		timer.Stop()
		drain()
	}()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.started = append(w.started, p)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.command.w.t.Helper()
	p.command.w.check(p.cmd.Process.Signal(signal))
}

// Send writes to the process's stdin, or types on its terminal.
func (p *Process) Send(text string) {
	p.command.w.t.Helper()
	if p.input == nil {
		p.command.w.t.Fatalf("%q was given its input when it started", p.command.args)
	}
	_, err := io.WriteString(p.input, text)
	p.command.w.check(err)
}

// CloseInput ends the input of a process on pipes. On a terminal it types Ctrl-D.
func (p *Process) CloseInput() {
	p.command.w.t.Helper()
	if p.terminal != nil {
		p.Send("\x04")
	} else if p.input != nil {
		_ = p.input.Close()
	}
}

// Resize changes the size of the terminal.
func (p *Process) Resize(rows, columns uint16) {
	p.command.w.t.Helper()
	p.command.w.check(pty.Setsize(p.terminal, &pty.Winsize{Rows: rows, Cols: columns}))
}

// Termios returns the modes of the terminal.
func (p *Process) Termios() unix.Termios {
	p.command.w.t.Helper()
	modes, err := unix.IoctlGetTermios(int(p.terminal.Fd()), unix.TCGETS)
	p.command.w.check(err)
	return *modes
}

// Expect waits for text on stdout, after the last match.
func (p *Process) Expect(text string) {
	p.command.w.t.Helper()
	p.expect(&p.stdout, regexp.QuoteMeta(text))
}

// ExpectMatch is [Process.Expect] for a regular expression. It returns the match and its groups.
func (p *Process) ExpectMatch(pattern string) []string {
	p.command.w.t.Helper()
	return p.expect(&p.stdout, pattern)
}

// ExpectStderr is [Process.Expect] for stderr.
func (p *Process) ExpectStderr(text string) {
	p.command.w.t.Helper()
	p.expect(&p.stderr, regexp.QuoteMeta(text))
}

func (p *Process) expect(from *transcript, pattern string) (match []string) {
	p.command.w.t.Helper()
	expression := regexp.MustCompile(pattern)
	poll(p.command.limit, func() bool {
		ended := p.Ended()
		match = from.next(expression)
		return match != nil || ended
	})
	if match == nil {
		p.command.w.t.Fatalf("%q never printed %#q\n--- stdout\n%s\n--- stderr\n%s", p.command.args, pattern, tail(p.Stdout()), tail(p.Stderr()))
	}
	return match
}

// Stdout returns all of stdout so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns all of stderr so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Ended reports whether [Process.Wait] would return at once.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	t := p.command.w.t
	t.Helper()
	<-p.done
	result := Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
	exit, failed := errors.AsType[*exec.ExitError](p.err)
	switch {
	case p.overdue.Load():
		t.Fatalf("%q was killed after %v: %s", p.command.args, p.command.limit, result)
	case failed:
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			result.Code = -int(status.Signal())
		}
	case p.err != nil:
		t.Fatalf("%q: %v: %s", p.command.args, p.err, result)
	}
	return result
}

// A transcript is output that can be read while it is written.
type transcript struct {
	mu      sync.Mutex
	text    strings.Builder
	matched int
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// next returns the first match after the last one. Only the test's goroutine calls it.
func (t *transcript) next(expression *regexp.Regexp) []string {
	rest := t.String()[t.matched:]
	at := expression.FindStringIndex(rest)
	if at == nil {
		return nil
	}
	t.matched += at[1]
	return expression.FindStringSubmatch(rest)
}
