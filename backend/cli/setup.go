package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// showingSetup prints the output of the setup that create waits for.
func showingSetup(ctx context.Context, manager *client.Client, request api.CreateSandbox, create func() (api.Sandbox, error)) (api.Sandbox, error) {
	v := setupView{request: request, shown: map[string]int64{}}
	polling, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-polling.Done():
				return
			case <-time.After(progressEvery):
				v.poll(polling, manager, "")
			}
		}
	}()
	sandbox, err := create()
	stop()
	// A failure brings the end of the output itself.
	if <-done; sandbox.Setup == api.SetupRan {
		v.poll(ctx, manager, sandbox.Name)
	}
	return sandbox, err
}

type setupView struct {
	request api.CreateSandbox
	// shown holds how much of each setup's output has been printed.
	shown map[string]int64
}

// poll goes by the request until the sandbox is made. The call that is waited for reports any failure.
func (v setupView) poll(ctx context.Context, manager *client.Client, made string) {
	setups, _ := manager.Setups(ctx)
	for _, s := range setups {
		if _, begun := v.shown[s.ID]; !begun {
			if !slices.Contains(s.Sandboxes, made) && (made != "" || s.Ended || !v.waitsFor(s)) {
				continue
			}
			if isTerminal(os.Stderr) {
				fmt.Fprint(os.Stderr, "\r\x1b[K")
			}
			say(os.Stderr, "running setup, which later sandboxes will find cached")
		}
		fresh := string(s.Output[len(s.Output)-int(max(0, min(s.OutputBytes-v.shown[s.ID], int64(len(s.Output))))):])
		whole := fresh[:strings.LastIndexAny(fresh, "\r\n")+1]
		for _, line := range strings.FieldsFunc(whole, func(r rune) bool { return r == '\r' || r == '\n' }) {
			fmt.Fprintln(os.Stderr, " ", visibleLine(line))
		}
		v.shown[s.ID] = s.OutputBytes - int64(len(fresh)-len(whole))
	}
}

func (v setupView) waitsFor(s api.Setup) bool {
	if v.request.Name != "" {
		return slices.Contains(s.Sandboxes, v.request.Name)
	}
	project := v.request.Project
	if resolved, err := hostpath.Real(string(project)); err == nil && project != "" {
		project = api.Text(resolved)
	}
	return slices.Contains(s.Projects, project)
}
