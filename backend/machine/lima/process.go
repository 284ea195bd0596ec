package lima

import (
	"context"
	"os/exec"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

func (d *Driver) command(ctx context.Context, t tools, program string, args ...string) *exec.Cmd {
	cmd := shell.Command(ctx, program, args...)
	cmd.Dir, cmd.Env = d.layout().home, d.host.environ(d.layout().home, t.path)
	return cmd
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
