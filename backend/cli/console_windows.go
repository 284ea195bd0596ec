package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"
	"unicode/utf16"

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

// rawKeys reads the console itself, since Go would take Ctrl-Z for the end of it.
type rawKeys struct {
	text bytes.Buffer
	// half is the first of a pair of surrogates.
	half []uint16
}

func (k *rawKeys) Read(p []byte) (int, error) {
	for k.text.Len() == 0 {
		var units [1024]uint16
		var n uint32
		// Ctrl-Break ends a read with nothing.
		err := windows.ReadConsole(windows.Handle(os.Stdin.Fd()), &units[0], uint32(len(units)), &n, nil)
		if err != nil && !errors.Is(err, windows.ERROR_OPERATION_ABORTED) {
			return 0, io.EOF
		}
		typed := slices.Concat(k.half, units[:n])
		whole := len(typed)
		if whole > 0 && typed[whole-1]&0xfc00 == 0xd800 {
			whole--
		}
		k.half = typed[whole:]
		k.text.WriteString(string(utf16.Decode(typed[:whole])))
	}
	return k.text.Read(p)
}

func rawInput() io.Reader { return new(rawKeys) }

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
