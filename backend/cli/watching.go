package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/launch"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// watch counts as a person who watches a sandbox, or all of them.
type watch struct {
	home    paths.Home
	sandbox string
	stream  *client.Watcher
	// manager never starts one, so that a shutdown holds.
	manager *client.Client
	// shown holds the approvals that have been handed on as waiting.
	shown map[string]bool
}

func startWatch(ctx context.Context, manager *client.Client, sandbox string) (*watch, error) {
	home, err := paths.Find()
	if err != nil {
		return nil, err
	}
	stream, err := manager.Watch(ctx, sandbox)
	return &watch{home: home, sandbox: sandbox, stream: stream, manager: client.IfRunning(home), shown: map[string]bool{}}, err
}

// follow hands on each approval that waits, and each that stops waiting or is
// missed, until ctx ends, show fails or the sandbox goes. It outlasts a
// manager, and tells connected of each loss and return.
func (w *watch) follow(ctx context.Context, connected func(bool), show func(api.Approval) error) error {
	for {
		connected(true)
		removed, err := w.read(ctx, show)
		if w.stream.Close(); removed || err != nil || ctx.Err() != nil {
			return err
		}
		connected(false)
		for w.stream = nil; w.stream == nil; {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(200 * time.Millisecond):
			}
			if w.stream, err = w.manager.Watch(ctx, w.sandbox); api.IsCode(err, api.CodeNotFound) {
				return err
			}
		}
	}
}

// read returns when the stream ends. Only show's failure is an error.
func (w *watch) read(ctx context.Context, show func(api.Approval) error) (removed bool, _ error) {
	news, err := w.manager.Approvals(ctx, api.ApprovalWaiting, w.sandbox)
	for err == nil {
		for _, a := range news {
			waits := a.State == api.ApprovalWaiting
			if waits && w.shown[a.ID] {
				continue
			}
			if delete(w.shown, a.ID); waits {
				w.shown[a.ID] = true
			}
			if err := show(a); err != nil {
				return false, err
			}
		}
		var event api.Event
		if event, err = w.stream.Next(ctx); w.sandbox != "" && event.Type == api.EventSandboxRemoved {
			return true, nil
		}
		if news = nil; strings.HasPrefix(event.Type, "approval.") {
			if event.Type != api.EventAsked {
				delete(w.shown, event.Approval)
			}
			// If it has moved on since, a later event tells of that.
			if a, err := w.manager.Approval(ctx, event.Approval, false); err == nil && (a.State == api.ApprovalWaiting) == (event.Type == api.EventAsked) {
				news = append(news, a)
			}
		}
	}
	return false, nil
}

// watchFromTerminal lets a sandbox's questions wait for the person at our
// terminal, if we have one. It never prompts, since the sandbox writes to that
// terminal too and could fake a prompt.
func watchFromTerminal(ctx context.Context, manager *client.Client, sandbox string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	// Without it, what needs an answer is refused and says so.
	w, err := startWatch(ctx, manager, sandbox)
	if err != nil {
		return func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	go func() {
		_ = w.follow(ctx, func(bool) {}, func(a api.Approval) error {
			if a.State == api.ApprovalWaiting {
				w.announce(ctx, a)
			}
			return nil
		})
	}()
	return stop
}

func (w *watch) announce(ctx context.Context, a api.Approval) {
	const longest = 200
	action := literal(string(a.Action))
	if len(action) > longest {
		action = action[:longest] + "..."
	}
	text := fmt.Sprintf("%s waits for an answer (%s %s); see `draftbox approvals` in another terminal, or the UI: typing here does not answer", visible(a.Sandbox), visible(a.Kind), action)
	untrusted := program.Finder{string(a.Project), w.home.State}
	if sandbox, err := w.manager.Sandbox(ctx, a.SandboxID); err == nil {
		for _, m := range sandbox.Mounts {
			if m.Mode == "rw" {
				untrusted = append(untrusted, string(m.Host))
			}
		}
	}
	if !launch.Notify(ctx, untrusted, text) && ctx.Err() == nil {
		// The terminal may be raw.
		_, _ = fmt.Fprintf(os.Stderr, "\r\ndraftbox: %s\r\n", text)
	}
}
