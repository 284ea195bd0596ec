// Package shell runs commands on a Linux machine through ssh, and installs the
// guest there. All that the machine prints is untrusted text.
package shell

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"
)

// Command prepares a child of the manager that has no terminal to ask at.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = childAttributes()
	// Something that it left running may hold its pipes.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// spawn starts cmd, and returns a function that waits for its end.
func spawn(cmd *exec.Cmd) (wait func() error, _ error) {
	started, ended := make(chan error), make(chan struct{})
	var result error
	go func() {
		defer close(ended)
		// On Linux the child dies with the thread that started it, so nothing else may end this one.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		// That error says that it succeeded.
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			result = err
		}
	}()
	return func() error { <-ended; return result }, <-started
}

// Run runs a [Command] to its end.
func Run(cmd *exec.Cmd) error {
	wait, err := spawn(cmd)
	if err != nil {
		return err
	}
	return wait()
}

// Capped keeps the start of what is written to it.
type Capped struct{ Data []byte }

func (b *Capped) Write(data []byte) (int, error) {
	b.Data = append(b.Data, data[:min(len(data), 1<<20-len(b.Data))]...)
	return len(data), nil
}
