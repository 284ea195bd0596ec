package cli

import (
	"cmp"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func isTerminal(f *os.File) bool {
	// Unlike Fd, this leaves the mode of a shared descriptor alone.
	is := false
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { is = term.IsTerminal(int(fd)) })
	}
	return is
}

// ttyOptions are the flags that overrule the choice of a terminal.
type ttyOptions struct{ force, forbid bool }

func (o *ttyOptions) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.force, "tty", "t", false, "give the command a terminal, even if you have none")
	cmd.Flags().BoolVarP(&o.forbid, "no-tty", "T", false, "give the command pipes, even at a terminal")
}

// console chooses between a terminal and pipes. Without auto only -t gives a terminal.
func (o *ttyOptions) console(cmd *cobra.Command, auto bool) (*console, error) {
	c := newConsole()
	c.tty = o.force || auto && !o.forbid && c.keyboard && isTerminal(os.Stdout) && isTerminal(os.Stderr)
	return c, exclusive(cmd, "tty", "no-tty")
}

// console is our end of a run's streams.
type console struct {
	// tty says that the run has a terminal.
	tty bool
	// input says that stdin is worth reading, and keyboard that it is a terminal.
	input, keyboard bool

	mu     sync.Mutex
	saved  *term.State
	closed bool
	// restoreOutput is set with saved.
	restoreOutput func()
}

func newConsole() *console {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
		return &console{}
	case info.Mode()&os.ModeCharDevice == 0:
		return &console{input: true}
	case isTerminal(os.Stdin):
		// Reading it from the background would stop us.
		front := inForeground()
		return &console{input: front, keyboard: front}
	}
	null, err := os.Stat(os.DevNull)
	return &console{input: err != nil || !os.SameFile(info, null)}
}

// env returns the variables that describe the terminal, less those that are given.
func (c *console) env(given []api.Text) (env []api.Text) {
	if !c.tty {
		return nil
	}
	for _, v := range [][2]string{{"TERM", cmp.Or(os.Getenv("TERM"), "xterm-256color")}, {"COLORTERM", os.Getenv("COLORTERM")}} {
		if v[1] != "" && !slices.ContainsFunc(given, func(item api.Text) bool { return strings.HasPrefix(string(item), v[0]+"=") }) {
			env = append(env, api.Text(v[0]+"="+v[1]))
		}
	}
	return env
}

// describe asks for the streams that suit this console.
func (c *console) describe(request *api.CreateRun) {
	request.Stdin, request.TTY = c.input, c.tty
	if c.tty {
		size, _ := terminalSize()
		request.Rows, request.Cols = size.Rows, size.Cols
	}
}

// terminalSize returns our size as a resize, or the classic one and false.
func terminalSize() (api.Control, bool) {
	for _, f := range []*os.File{os.Stdout, os.Stdin, os.Stderr} {
		if cols, rows, err := term.GetSize(int(f.Fd())); err == nil && cols > 0 && rows > 0 {
			return api.Control{Type: api.ControlResize, Rows: uint16(rows), Cols: uint16(cols)}, true
		}
	}
	return api.Control{Type: api.ControlResize, Rows: 24, Cols: 80}, false
}

// makeRaw hands every key to the run's terminal, until close.
func (c *console) makeRaw() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.tty || !c.keyboard || c.closed {
		return nil
	}
	// A closed stdout must not end us before the terminal is restored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if c.saved, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return api.Errorf(api.CodeUnavailable, "the terminal cannot be set up: %v", err).Hintf("Use pipes, with --no-tty.")
	}
	c.restoreOutput = rawOutput()
	return nil
}

// stdin is what the run reads.
func (c *console) stdin() io.Reader {
	if c.tty && c.keyboard {
		return rawInput()
	}
	return os.Stdin
}

// close leaves the terminal as it was found.
func (c *console) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.restore()
}

// restore undoes makeRaw, and reports whether there was anything to undo.
func (c *console) restore() (wasRaw bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if wasRaw = c.saved != nil; wasRaw {
		// It fails only if the terminal is gone.
		_ = term.Restore(int(os.Stdin.Fd()), c.saved)
		c.restoreOutput()
	}
	c.saved = nil
	return wasRaw
}
