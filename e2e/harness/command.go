//go:build linux

package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A Command is a host command of the world's user that has yet to start. By
// default it runs in the project, with no input, for at most [Patience].
type Command struct {
	w      *World
	args   []string
	dir    string
	env    []string
	stdin  io.Reader
	stdout io.Writer
	limit  time.Duration
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or minus the number of the signal that killed the command itself.
	Code int
}

// String shows the result in a failure message.
func (r Result) String() string {
	return fmt.Sprintf("exit code %d\n--- stdout\n%s\n--- stderr\n%s", r.Code, tail(r.Stdout), tail(r.Stderr))
}

func tail(text string) string {
	const most = 8 << 10
	if len(text) > most {
		return fmt.Sprintf("(%d bytes left out)\n%s", len(text)-most, text[len(text)-most:])
	}
	return text
}

// Host prepares any command. The program is looked for on the world's PATH.
func (w *World) Host(args ...string) *Command {
	return &Command{w: w, args: args, dir: w.Project, limit: Patience}
}

// Shell prepares a script for the host's sh.
func (w *World) Shell(script string) *Command { return w.Host("/bin/sh", "-c", script) }

// CLI prepares a draftbox command.
func (w *World) CLI(args ...string) *Command {
	return w.Host(append([]string{filepath.Join(w.Bin, "draftbox")}, args...)...)
}

// Draftbox is short for CLI(args...).Run().
func (w *World) Draftbox(args ...string) Result {
	w.t.Helper()
	return w.CLI(args...).Run()
}

// MustDraftbox is short for CLI(args...).Must().
func (w *World) MustDraftbox(args ...string) string {
	w.t.Helper()
	return w.CLI(args...).Must()
}

// In sets the folder that the command starts in.
func (c *Command) In(dir string) *Command {
	c.dir = c.w.Path(dir)
	return c
}

// Env adds or replaces variables, each given as NAME=VALUE.
func (c *Command) Env(pairs ...string) *Command {
	c.env = append(c.env, pairs...)
	return c
}

// Stdin sets the command's whole input.
func (c *Command) Stdin(input string) *Command { return c.StdinFrom(strings.NewReader(input)) }

// StdinFrom sets where the command's input comes from.
func (c *Command) StdinFrom(r io.Reader) *Command {
	c.stdin = r
	return c
}

// StdoutTo sends stdout to w, and not to the result.
func (c *Command) StdoutTo(w io.Writer) *Command {
	c.stdout = w
	return c
}

// Within sets the time after which the command is killed and the test fails.
func (c *Command) Within(limit time.Duration) *Command {
	c.limit = limit
	return c
}

// Run runs the command to its end.
func (c *Command) Run() Result {
	c.w.t.Helper()
	if c.stdin == nil {
		c.Stdin("")
	}
	return c.Start().Wait()
}

// Must runs the command and returns its stdout. Any exit code but 0 fails the test.
func (c *Command) Must() string {
	c.w.t.Helper()
	result := c.Run()
	if result.Code != 0 {
		c.w.t.Fatalf("%q: %s", c.args, result)
	}
	return result.Stdout
}

// JSON is [Command.Must], and decodes stdout into value.
func (c *Command) JSON(value any) {
	c.w.t.Helper()
	stdout := c.Must()
	if err := json.Unmarshal([]byte(stdout), value); err != nil {
		c.w.t.Fatalf("%q: %v in\n%s", c.args, err, tail(stdout))
	}
}

func (c *Command) prepare() *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", c.w.entrance(), "harness"}, c.args...)...)
	cmd.Dir, cmd.Env = c.dir, append(c.w.Environ(), c.env...)
	// A session of its own keeps the command off the terminal that the tests run in.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.w.UID != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(c.w.UID), Gid: uint32(c.w.GID)}
	}
	// Bounds the wait for pipes that something in the background holds open.
	cmd.WaitDelay = exitTime
	return cmd
}
