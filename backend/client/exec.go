package client

import (
	"context"
	"io"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Command is what [Client.Exec] runs.
type Command struct {
	// Args is the exact argv. Without it, the profile's entrypoint runs.
	Args []string
	// Env holds NAME=value.
	Env []string
	// Workdir is relative to the draft, or absolute in the sandbox.
	Workdir string
	// Timeout ends the run with the reason "timeout". Zero leaves the sandbox's.
	Timeout time.Duration
	// Stdin may be nil, for no input. Exec does not wait for a Read that blocks.
	Stdin io.Reader
	// Stdout and Stderr get every byte as it comes, from one goroutine. Either may be nil.
	Stdout, Stderr io.Writer
}

const (
	// startGrace is how long a cancelled Exec waits for the answer to its start.
	startGrace = time.Second
	// endingTime is how long it waits for its run to be gone.
	endingTime = 10 * time.Second
)

// Exec runs a command in a sandbox and returns the ended run, also across a
// restart of the manager. A command that fails is no error: see its ExitCode.
//
// If ctx ends, or one of the streams fails, Exec ends all that the command
// started. It returns that cause once they are gone, with the run if it has one.
func (c *Client) Exec(ctx context.Context, sandbox string, command Command) (api.Run, error) {
	if ctx.Err() != nil {
		return api.Run{}, context.Cause(ctx)
	}
	request := api.CreateRun{
		Command: api.Texts(command.Args), Env: api.Texts(command.Env), Workdir: api.Text(command.Workdir),
		Stdin: command.Stdin != nil, Attach: true,
	}
	if command.Timeout != 0 {
		request.Timeout = command.Timeout.String()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	started, err := c.startOwned(ctx, sandbox, request)
	if err != nil {
		cancel(err)
		return api.Run{}, context.Cause(ctx)
	}
	options := AttachOptions{Stdout: command.Stdout, Stderr: command.Stderr, Owner: true, Follow: true}
	if command.Stdin != nil {
		// Input that breaks off must not pass for the whole.
		options.Stdin = cancelling{command.Stdin, cancel}
	}
	run, err := c.Attach(ctx, started.ID, options)
	if err == nil {
		return run, nil
	}
	cancel(err)
	lasting, expire := context.WithTimeout(context.WithoutCancel(ctx), endingTime)
	defer expire()
	// Hanging up ends it too. This tells when, and covers a stream that was not open.
	if run, err = c.Kill(lasting, started.ID); err != nil {
		run = started.Run
	}
	return run, context.Cause(ctx)
}

// startOwned outlasts ctx by a moment, since only the answer says which run to
// end. A start that takes longer waits for its turn or its machine, and the
// manager drops it when we hang up.
func (c *Client) startOwned(ctx context.Context, sandbox string, request api.CreateRun) (api.RunResult, error) {
	lasting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(startGrace, hangUp) })()
	return c.CreateRun(context.WithValue(lasting, giveUpKey{}, ctx.Done()), sandbox, request)
}
