// Package cli is the draftbox command. It is a thin client of the manager:
// every sandboxed command pays for its start, so it links little, does nothing
// in init and builds only the command that was asked for.
package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	// exitFailed is Draftbox's own failure, where the other codes are a command's.
	exitFailed = 125
	exitSignal = 128
)

// exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// Main runs one command line, given without the program's name, and returns
// the exit code. It leaves signal handlers in place, so the caller must exit.
func Main(args []string) int {
	defer obeyEscapes()()
	root := newRoot(args)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if isBrokenPipe(err) {
		return exitSignal + int(syscall.SIGPIPE)
	}
	printError(os.Stderr, withNearestSandbox(context.Background(), err))
	if slices.Contains([]string{"run", "exec", "shell", "attach", "agent"}, cmd.Name()) {
		return exitFailed
	}
	return 1
}

// action is the work of a command that talks to the manager.
type action func(ctx context.Context, manager *client.Client, args []string) error

// withManager gives do a client that starts the manager at its first request.
func withManager(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := checkFlags(cmd); err != nil {
			return err
		}
		home, err := paths.Find()
		if err != nil {
			return err
		}
		return do(cmd.Context(), localClient(home), args)
	}
}

// localClient starts the manager at its first request, and shows the steps of a machine that a request waits for.
func localClient(home paths.Home) *client.Client {
	manager := client.Upgrading(home, sayOlderManager)
	manager.JoinTrace(os.Getenv("TRACEPARENT"))
	if isTerminal(os.Stdin) {
		manager.SetInteractive()
	}
	manager.OnMachineWait(func(name string) (stop func()) { return showStart(manager, name) })
	return manager
}
