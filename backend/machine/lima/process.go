package lima

import (
	"context"
	"os/exec"
	"runtime"
	"time"
)

func (d *Driver) command(ctx context.Context, t tools, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = d.layout().home, d.host.environ(d.layout().home, t.path), childAttributes()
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
		if started <- err; err == nil {
			result = cmd.Wait()
		}
	}()
	return func() error { <-ended; return result }, <-started
}

func run(cmd *exec.Cmd) error {
	wait, err := spawn(cmd)
	if err != nil {
		return err
	}
	return wait()
}

// cappedBuffer keeps the start of what is written to it.
type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.data = append(b.data, data[:min(len(data), 1<<20-len(b.data))]...)
	return len(data), nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
