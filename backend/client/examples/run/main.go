// Run sorts a list in a draft of the current folder, shows the patch and applies it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	// Ctrl-C ends the command too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	c, err := client.Connect(ctx, client.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	project, err := os.Getwd()
	if err != nil {
		return err
	}
	box, err := c.CreateSandbox(ctx, api.CreateSandbox{Project: api.Text(project), HostEnv: api.Texts(os.Environ())})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Remove(context.Background(), box.ID, true)) }()

	ended, err := c.Exec(ctx, box.ID, client.Command{
		Args:  []string{"sh", "-c", "sort | tee fruit.txt"},
		Stdin: strings.NewReader("pear\napple\n"), Stdout: os.Stdout, Stderr: os.Stderr,
	})
	if err != nil {
		return err
	}
	fmt.Println("exit", *ended.ExitCode)
	if err := c.Diff(ctx, box.ID, os.Stdout); err != nil {
		return err
	}
	_, err = c.Apply(ctx, box.ID)
	return err
}
