//go:build unix

package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// forwarded lists the signals that a run gets in our place.
func forwarded() []namedSignal {
	return []namedSignal{
		{syscall.SIGINT, "INT"}, {syscall.SIGTERM, "TERM"}, {syscall.SIGHUP, "HUP"},
		{syscall.SIGQUIT, "QUIT"}, {syscall.SIGUSR1, "USR1"}, {syscall.SIGUSR2, "USR2"},
	}
}

func notifyResize(signals chan<- os.Signal) { signal.Notify(signals, syscall.SIGWINCH) }

// A terminal needs none of the help that a Windows console does.
func obeyEscapes() (restore func()) { return func() {} }
func rawOutput() (restore func())   { return func() {} }
func rawInput() io.Reader           { return os.Stdin }

// isBrokenPipe reports whether the reader of our output has left.
func isBrokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// inForeground reports whether we may read the terminal at stdin. One that is
// not our controlling terminal has no job control over us.
func inForeground() bool {
	front, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err != nil || front == syscall.Getpgrp()
}

// physicalDir asks the kernel, whose answer holds no links, unlike $PWD.
func physicalDir() (string, error) { return syscall.Getwd() }

// become replaces this program with another. It returns only if that fails.
func become(program string, args []string) error {
	return syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
