// Command draftbox-guest is the supervisor of a machine, and PID 1 in each of
// its sandboxes. The manager runs it; people have no need to.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/supervisor"
	"github.com/draftbox-dev/draftbox/guest/toolcmd"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Other goroutines change their thread's namespaces and cgroups for good, and
// the main thread stands for the whole process.
func init() { runtime.LockOSThread() }

const usage = `usage: draftbox-guest start DIR      start the guest that keeps its state in DIR
       draftbox-guest connect DIR    start it, and relay stdin and stdout to it
       draftbox-guest version        print the protocol's version`

func main() {
	if filepath.Base(os.Args[0]) == wire.ToolCommand {
		os.Exit(toolcmd.Main(os.Args[1:]))
	}
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	args = append(args, "", "")
	switch command, dir := args[0], args[1]; {
	case command == "pid1":
		// Off the main thread, since a locked goroutine is slow to wake.
		done := make(chan error)
		go func() { done <- pid1.Main() }()
		return <-done
	case command == "version":
		fmt.Println(wire.Version)
		return nil
	case command == "start" && dir != "":
		return supervisor.Report(os.Stdout, supervisor.Launch(dir))
	case command == "connect" && dir != "":
		return supervisor.Relay(dir, os.Stdin, os.Stdout)
	case command == supervisor.ScopedCommand && dir != "":
		return supervisor.Report(os.Stdout, supervisor.LaunchInScope(dir))
	case command == supervisor.ServeCommand:
		return supervisor.Serve()
	}
	return fmt.Errorf("%s", usage)
}
