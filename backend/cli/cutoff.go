package cli

import (
	"context"
	"os"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// reportCutOff follows a look at a draft, which has started its machine and so found out.
func reportCutOff(ctx context.Context, manager *client.Client, name string) {
	sandbox, _ := manager.Sandbox(ctx, name)
	for _, warning := range sandbox.Warnings {
		if warning.Code == api.WarningCutOff {
			say(os.Stderr, "warning: %s", warning.Message)
			sayHint(os.Stderr, warning.Hint)
		}
	}
}
