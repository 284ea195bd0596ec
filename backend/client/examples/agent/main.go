// Agent works in the agent role, and asks a person to apply its draft:
//
//	DRAFTBOX_TOKEN=$(draftbox token create --role agent --project .) agent
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	c, err := client.Connect(ctx, client.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	project, err := os.Getwd()
	if err != nil {
		return err
	}
	box, err := c.CreateSandbox(ctx, api.CreateSandbox{Project: api.Text(project)})
	if err != nil {
		return err
	}
	if err := c.WriteFile(ctx, box.ID, "plan.txt", "", strings.NewReader("a plan\n")); err != nil {
		return err
	}
	if _, err := c.Apply(ctx, box.ID); !api.IsCode(err, api.CodeForbidden) {
		return err
	}
	asked, err := c.Ask(ctx, box.ID, api.Ask{Kind: api.KindApply, Note: "Here is the plan."})
	if err != nil {
		return err
	}
	// It waits for `draftbox approve`, or for an answer in the app.
	answered, err := c.Approval(ctx, asked.ID, true)
	if err != nil {
		return err
	}
	if answered.Error != nil {
		return answered.Error
	}
	fmt.Println(answered.State)
	return nil
}
