package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func attachCommand() *cobra.Command {
	return &cobra.Command{
		Use: "attach NAME|RUN", Short: "Join a run, or a sandbox's newest running one",
		Long: `Join a run, or a sandbox's newest running one, and exit with its code.

A sandbox's coding agent comes before its other runs. To leave it running, press
Ctrl-P Ctrl-Q if it has a terminal, else Ctrl-C.`,
		Example: `  draftbox exec work -d -t -- python3
  draftbox attach work`,
		Args: takes(aSandbox+" or "+aRun, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			run, err := findRunning(ctx, manager, args[0])
			if !isRunID(args[0]) && (err == nil || api.IsCode(err, api.CodeWrongState)) {
				switch sandbox, _ := manager.Sandbox(ctx, args[0]); {
				case sandbox.Agent == nil:
				case sandbox.Agent.Status != api.AgentFinished:
					return joinAgent(ctx, manager, sandbox)
				case err != nil:
					reviewAgent(ctx, os.Stderr, manager, sandbox)
					return exitCode(exitFailed)
				}
			}
			if err != nil {
				return err
			}
			return attach(ctx, manager, run, func() { say(os.Stderr, "detached from %s, which goes on", run.ID) })
		}),
	}
}

func isRunID(arg string) bool { return strings.HasPrefix(arg, "run_") }

func findRunning(ctx context.Context, manager *client.Client, arg string) (api.Run, error) {
	if isRunID(arg) {
		return manager.Run(ctx, arg)
	}
	runs, err := manager.Runs(ctx, arg)
	if err != nil {
		return api.Run{}, err
	}
	for _, run := range runs {
		if run.State == api.RunRunning {
			return run, nil
		}
	}
	return api.Run{}, api.Errorf(api.CodeWrongState, "nothing is running in sandbox %s", arg).
		Hintf("`draftbox runs %[1]s` lists its runs, and `draftbox shell %[1]s` opens a shell.", arg)
}

// attach is a visitor: whatever ends it leaves the run alone.
func attach(ctx context.Context, manager *client.Client, run api.Run, onDetach func()) error {
	console := newConsole()
	console.tty = run.TTY
	defer console.close()
	signals, controls, detached := make(chan os.Signal, backlog), make(chan api.Control, backlog), make(chan struct{})
	listen(signals, console)
	options := client.AttachOptions{Stdout: os.Stdout, Stderr: os.Stderr, Follow: true, Controls: controls, OnGap: reportGap, OnUnreachable: awaitMachine(console)}
	if run.State == api.RunRunning {
		defer watchFromTerminal(ctx, manager, run.Sandbox)()
		if err := console.makeRaw(); err != nil {
			return err
		}
		if run.TTY {
			offerSize(controls)
		}
		if console.input && run.TTY {
			options.Stdin = &detachReader{from: bufio.NewReader(console.stdin()), detached: detached}
		} else if console.input {
			options.Stdin = os.Stdin
		}
	}
	done := make(chan ending, 1)
	go func() {
		ended, err := manager.Attach(ctx, run.ID, options)
		done <- ending{ended, err}
	}()

	for {
		select {
		case end := <-done:
			if console.close(); end.err != nil {
				return end.err
			}
			reportEnd(os.Stderr, end.run)
			return codeOf(end.run)
		case received := <-signals:
			if s, ok := identify(received); !ok {
				offerSize(controls)
				continue
			} else if s.signal != syscall.SIGINT {
				return exitCode(exitSignal + s.signal)
			}
		case <-detached:
		}
		if console.close(); console.keyboard {
			_, _ = os.Stderr.WriteString("\n")
		}
		onDetach()
		return nil
	}
}

const (
	ctrlP = 0x10
	ctrlQ = 0x11
)

// detachReader ends at Ctrl-P Ctrl-Q. A Ctrl-P waits for the key after it.
type detachReader struct {
	from     *bufio.Reader
	detached chan<- struct{}
}

func (r *detachReader) Read(p []byte) (n int, err error) {
	for n < len(p) && (n == 0 || r.from.Buffered() > 0) {
		next, err := r.from.Peek(1)
		if err != nil {
			return n, err
		}
		if next[0] == ctrlP {
			if n > 0 {
				break
			}
			if pair, _ := r.from.Peek(2); len(pair) == 2 && pair[1] == ctrlQ {
				close(r.detached)
				return 0, io.EOF
			}
		}
		p[n], _ = r.from.ReadByte()
		n++
	}
	return n, nil
}
