//go:build linux

package pid1

import (
	"context"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Question is an exec that waits for a verdict.
type Question struct {
	wire.Exec
	ID uint64
	// Number is that of its run.
	Number int
	// Unread says that the process's memory is closed to PID 1, so nothing is known of the program.
	Unread bool
}

type answered struct {
	ID      uint64
	Verdict wire.Verdict
}

// JudgeExecs must come before the first run of a sandbox with a gate. The
// context of judge ends when the process no longer waits.
func (c *Client) JudgeExecs(judge func(context.Context, Question) wire.Verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.judge, c.questions = judge, map[uint64]context.CancelFunc{}
}

// ask needs the client's lock. Its ctx ends with PID 1.
func (c *Client) ask(ctx context.Context, q Question) {
	ctx, withdraw := context.WithCancel(ctx)
	c.questions[q.ID] = withdraw
	go func() {
		defer withdraw()
		verdict := c.judge(ctx, q)
		c.mu.Lock()
		delete(c.questions, q.ID)
		c.mu.Unlock()
		_, _ = c.call(request{Answer: &answered{q.ID, verdict}}, nil)
	}()
}
