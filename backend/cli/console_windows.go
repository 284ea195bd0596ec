package cli

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// addOutputMode sets flags on the console, if output goes to one.
func addOutputMode(flags uint32) (restore func()) {
	for _, f := range []*os.File{os.Stdout, os.Stderr} {
		var mode uint32
		if screen := windows.Handle(f.Fd()); windows.GetConsoleMode(screen, &mode) == nil && windows.SetConsoleMode(screen, mode|flags) == nil {
			return func() { _ = windows.SetConsoleMode(screen, mode) }
		}
	}
	return func() {}
}

// obeyEscapes makes the console read colours and cursor moves, and not print them.
func obeyEscapes() (restore func()) {
	return addOutputMode(windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}

// rawOutput leaves the ends of lines to the run's terminal.
func rawOutput() (restore func()) { return addOutputMode(windows.DISABLE_NEWLINE_AUTO_RETURN) }

// rawKeys passes Ctrl-Z on, which Go reports as the end of a console's input.
type rawKeys struct{ io.Reader }

func (k rawKeys) Read(p []byte) (int, error) {
	n, err := k.Reader.Read(p)
	if n == 0 && len(p) > 0 && errors.Is(err, io.EOF) && isTerminal(os.Stdin) {
		return copy(p, "\x1a"), nil
	}
	return n, err
}

func rawInput() io.Reader { return rawKeys{os.Stdin} }

// resized stands in for SIGWINCH.
const resized = syscall.Signal(28)

// notifyResize watches the size, since Windows sends no signal for a change.
func notifyResize(signals chan<- os.Signal) {
	last, _ := terminalSize()
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			if size, _ := terminalSize(); size.Rows != last.Rows || size.Cols != last.Cols {
				last = size
				signals <- resized
			}
		}
	}()
}

// isBrokenPipe reports whether the reader of our output has left.
func isBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE)
}
