package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// progressEvery is also how long a transfer can take and show nothing.
const progressEvery = 300 * time.Millisecond

func createSandbox(ctx context.Context, manager *client.Client, request api.CreateSandbox) (api.Sandbox, error) {
	defer showTransfer(ctx, manager, string(request.Project))()
	return whenUnlocked(ctx, manager, func() (api.Sandbox, error) {
		return showingSetup(ctx, manager, request, func() (api.Sandbox, error) { return manager.CreateSandbox(ctx, request) })
	})
}

func syncSandbox(ctx context.Context, manager *client.Client, name string, request api.Sync) (api.SyncResult, error) {
	sandbox, err := manager.Sandbox(ctx, name)
	if err != nil {
		return api.SyncResult{}, err
	}
	defer showTransfer(ctx, manager, string(sandbox.Project))()
	return manager.Sync(ctx, name, request)
}

// showTransfer shows how far a project's freeze has come, or the pull of an image before it.
func showTransfer(ctx context.Context, manager *client.Client, project string) (stop func()) {
	return showProgress(ctx, func(ctx context.Context) string {
		resolved, _ := hostpath.Real(project)
		// The call that is waited for reports any failure.
		transfers, _ := manager.Transfers(ctx)
		if i := slices.IndexFunc(transfers, func(t api.Transfer) bool { return string(t.Project) == resolved }); i >= 0 && project != "" {
			return describeTransfer(transfers[i])
		}
		return describeImageTransfer(ctx, manager, "pull")
	})
}

// showProgress keeps one line of a terminal on what describe says, unless that is "", until stop is called.
func showProgress(ctx context.Context, describe func(context.Context) string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		const wipe = "\r\x1b[K"
		for shown := false; ; {
			select {
			case <-ctx.Done():
				if shown {
					fmt.Fprint(os.Stderr, wipe)
				}
				return
			case <-time.After(progressEvery):
			}
			if line := describe(ctx); line != "" {
				fmt.Fprint(os.Stderr, wipe, "draftbox: ", line)
				shown = true
			} else if shown {
				fmt.Fprint(os.Stderr, wipe)
				shown = false
			}
		}
	}()
	return func() { cancel(); <-done }
}

func describeTransfer(t api.Transfer) string {
	if t.TotalFiles == 0 {
		return "listing the project: " + count(t.Files, "file")
	}
	return fmt.Sprintf("freezing the project: %d of %s, %s of %s", t.Files, count(t.TotalFiles, "file"), formatSize(t.Bytes), formatSize(t.TotalBytes))
}
