// Command draftbox-guest is the supervisor of a machine, and PID 1 in each of
// its sandboxes. The manager runs it; people have no need to.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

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
       draftbox-guest takeover DIR   connect, and end the relay that took over before
       draftbox-guest stop DIR       end it, with its sandboxes
       draftbox-guest hold DIR       be the first process of a pod whose guest is in DIR
           [--idle-exit TIME]        and exit after that long with no manager and no running sandbox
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
	if len(args) > 0 && args[0] == "hold" {
		return hold(args[1:])
	}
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
	case command == "takeover" && dir != "":
		return supervisor.TakeOver(dir, os.Stdin, os.Stdout)
	case command == "stop" && dir != "":
		return supervisor.Stop(dir)
	case command == supervisor.ScopedCommand && dir != "":
		return supervisor.Report(os.Stdout, supervisor.LaunchInScope(dir))
	case command == supervisor.ServeCommand:
		return supervisor.Serve()
	}
	return fmt.Errorf("%s", usage)
}

// hold reads its own arguments, since every sandbox would pay for a package that does.
func hold(args []string) error {
	if len(args) == 0 || args[0] == "" || args[0][0] == '-' {
		return fmt.Errorf("%s", usage)
	}
	var idle time.Duration
	if len(args) > 1 {
		value, ok := strings.CutPrefix(strings.Join(args[1:], "="), "--idle-exit=")
		if !ok {
			return fmt.Errorf("%s", usage)
		}
		var err error
		if idle, err = time.ParseDuration(value); err != nil || idle < 0 {
			return fmt.Errorf("--idle-exit is %q; use a time such as 30m or 24h, or 0 for never", value)
		}
	}
	return supervisor.Hold(args[0], idle, os.Stderr)
}
