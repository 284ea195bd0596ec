// Command draftbox runs commands on a draft of a project, inside a sandbox.
package main

import (
	"os"

	"github.com/draftbox-dev/draftbox/backend/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
