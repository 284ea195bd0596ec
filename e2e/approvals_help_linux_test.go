package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func approvalAsk(t *testing.T, c *harness.Caller, ask apiObject) (asked api.Approval) {
	t.Helper()
	response := c.Do("POST", "/v1/sandboxes/work/approvals", ask)
	apiWant(t, response, 201)
	response.JSON(&asked)
	return asked
}

// approvalsDecidedOnlyBy checks that all answers and grants so far were the owner's.
func approvalsDecidedOnlyBy(t *testing.T, w *harness.World, owner *harness.Caller) {
	t.Helper()
	id, seen := apiWant(t, owner.Do("GET", "/v1/info", nil), 200)["token_id"], 0
	apiCreate(t, owner, "the-end", w.Project)
	for _, e := range apiEvents(t, w, apiDial(t, w, owner, "/v1/events?after=0"), api.EventSandboxCreated, "the-end") {
		if slices.Contains([]string{api.EventApproved, api.EventGranted, api.EventRevoked}, e.Type) || e.Type == api.EventDenied && e.By != "" {
			if seen++; e.By != id {
				t.Errorf("somebody else decided: %+v", e)
			}
		}
	}
	if seen == 0 {
		t.Error("no decision was recorded")
	}
}

// approvalWatcher returns once it counts as watching.
func approvalWatcher(w *harness.World, args ...string) *harness.Process {
	p := w.CLI(append([]string{"approvals", "--watch", "--json"}, args...)...).Start()
	p.ExpectStderr("watching")
	return p
}

func approvalNext(t *testing.T, watcher *harness.Process, action string) (next api.Approval) {
	t.Helper()
	line := watcher.ExpectMatch(`.*\n`)[0]
	if err := json.Unmarshal([]byte(line), &next); err != nil || next.State != api.ApprovalWaiting || !strings.Contains(string(next.Action), action) {
		t.Fatalf("want %s to wait, got %s: %v", action, line, err)
	}
	return next
}

func approvalList(w *harness.World, args ...string) (list []api.Approval) {
	w.CLI(append([]string{"approvals", "--json"}, args...)...).JSON(&list)
	return list
}

// approvalResult checks an exit code, where -1 is any failure, and what either stream holds.
func approvalResult(t *testing.T, r harness.Result, code int, parts ...string) {
	t.Helper()
	if r.Code != code && (code != -1 || r.Code == 0) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Stdout+r.Stderr, part) }) {
		t.Errorf("want code %d and %q, got %s", code, parts, r)
	}
}
