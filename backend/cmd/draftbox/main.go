// Command draftbox runs commands on a draft of a project, inside a sandbox.
package main

import (
	"os"
	"runtime"

	"github.com/draftbox-dev/draftbox/backend/cli"
)

func main() {
	// The work is one chain of waits, and waking a second processor only slows it.
	runtime.GOMAXPROCS(1)
	os.Exit(cli.Main(os.Args[1:]))
}
