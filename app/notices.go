package main

import (
	"cmp"
	"context"
	"log"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// A notice is a notification about one approval, or about an agent that has finished.
type notice struct {
	id, title, body string
	// whole is set if it shows all that is asked, and so may offer Allow.
	whole bool
}

// plainAction is short enough for no system to cut it, and has nothing that one takes for markup.
var plainAction = regexp.MustCompile(`^[\w @+=:,./'-]{1,80}$`)

func noticeOf(a api.Approval) notice {
	wants := map[string]string{
		api.KindConnection: "wants to connect", api.KindCommand: "wants to run a command",
		api.KindApply: "wants to write to your project", api.KindProfile: "wants a wider profile", api.KindTool: "wants to call a tool",
	}
	n := notice{id: a.ID, title: cmp.Or(a.Sandbox, "An agent") + " " + cmp.Or(wants[a.Kind], "asks"), body: "Open Draftbox to see all of it."}
	// A name tells too little of an apply or a profile.
	if (a.Kind == api.KindConnection || a.Kind == api.KindCommand) && plainAction.MatchString(string(a.Action)) {
		n.body, n.whole = string(a.Action), true
	}
	return n
}

// finishedPrefix and a sandbox's id make the id of the notice that its agent has finished.
const finishedPrefix = "finished:"

// finishedNotice holds no word of the sandbox's own. Its name is only letters, digits and three signs.
func finishedNotice(event api.Event) notice {
	return notice{id: finishedPrefix + event.SandboxID, title: "The agent in " + event.Sandbox + " has finished", body: "Open Draftbox to review its draft."}
}

// routeOfNotice is where a click on a notice leads.
func routeOfNotice(id string) string {
	if sandbox, ok := strings.CutPrefix(id, finishedPrefix); ok {
		return "/sandboxes/" + url.PathEscape(sandbox) + "/changes"
	}
	return "/inbox"
}

// notices tells of what waits, and of agents that finish, while the user is not at the window.
// It does without the page, which may be asleep then.
type notices struct {
	home    paths.Home
	post    func(notice)
	remove  func(id string)
	focused atomic.Bool
}

// follow returns when ctx ends. It never starts a manager.
func (n *notices) follow(ctx context.Context) {
	seen := map[string]bool{}
	for ctx.Err() == nil {
		n.watch(ctx, seen)
		n.show(nil, seen)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// watch returns when the manager is lost, which the page reports.
func (n *notices) watch(ctx context.Context, seen map[string]bool) {
	manager := client.IfRunning(n.home)
	defer manager.Close()
	events, err := manager.Watch(ctx, "")
	if err != nil {
		return
	}
	defer events.Close()
	for event := (api.Event{Type: api.EventGap}); err == nil; event, err = events.Next(ctx) {
		n.tell(event)
		if event.Approval == "" && event.Type != api.EventGap {
			continue
		}
		waiting, err := manager.Approvals(ctx, api.ApprovalWaiting, "")
		if err != nil {
			return
		}
		n.show(waiting, seen)
	}
}

// tell posts an agent's finish, unless the page's own toast is in sight.
func (n *notices) tell(event api.Event) {
	if event.Type == api.EventAgentFinished && !n.focused.Load() {
		n.post(finishedNotice(event))
	}
}

// show posts what is new, and takes down what no longer waits. seen tells of each approval whether it was posted.
func (n *notices) show(waiting []api.Approval, seen map[string]bool) {
	waits := map[string]bool{}
	for _, a := range waiting {
		waits[a.ID] = true
		if _, known := seen[a.ID]; !known {
			if seen[a.ID] = !n.focused.Load(); seen[a.ID] {
				n.post(noticeOf(a))
			}
		}
	}
	for id, posted := range seen {
		if !waits[id] {
			delete(seen, id)
			if posted {
				n.remove(id)
			}
		}
	}
}

// answer decides for this once, and reports whether the manager took that.
func (n *notices) answer(id, decision string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), managerTime)
	defer cancel()
	manager := client.IfRunning(n.home)
	defer manager.Close()
	_, err := manager.Answer(ctx, id, api.Answer{Decision: decision, Scope: api.ScopeOnce})
	if err != nil {
		log.Printf("the notification's answer was not taken: %v", err)
	}
	return err == nil
}
