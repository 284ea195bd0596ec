// Package client is the Go client of the manager's API.
//
// A program starts with [Connect], which finds the local manager or takes an
// endpoint and a token. [Client.CreateSandbox] makes a sandbox, and
// [Client.Exec] runs a command in it:
//
//	c, err := client.Connect(ctx, client.Options{})
//	...
//	box, err := c.CreateSandbox(ctx, api.CreateSandbox{Project: "/home/me/project"})
//	...
//	run, err := c.Exec(ctx, box.ID, client.Command{Args: []string{"make", "test"}, Stdout: os.Stdout})
//
// The folder examples holds whole programs.
//
// # Errors
//
// A call that the manager refuses returns an [*api.Error], with a stable code
// and a hint. [api.IsCode] tests for a code. A manager that cannot be reached
// is [api.CodeUnavailable]. A command that fails is no error.
//
// # Retries
//
// A client from [Connect] waits out a rate limit and a restart of the manager.
// Each POST carries an idempotency key, so nothing is done twice. If the manager
// died before it stored its answer, the call fails with [api.CodeConflict], and
// may or may not have taken effect. Clients from [New], [Local] and [IfRunning]
// try each call once.
package client
