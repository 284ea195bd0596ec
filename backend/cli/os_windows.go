package cli

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// forwarded lists the signals that a run gets in our place.
func forwarded() []namedSignal {
	return []namedSignal{{syscall.SIGINT, "INT"}, {syscall.SIGTERM, "TERM"}}
}

// inForeground is always true, since a console has no job control.
func inForeground() bool { return true }

func physicalDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return hostpath.Real(dir)
}

// become runs a program in our place, and returns its [exitCode].
func become(program string, args []string) error {
	// The console sends Ctrl-C to both of us.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	return exitCode(cmd.ProcessState.ExitCode())
}
