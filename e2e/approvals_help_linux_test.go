package e2e

import (
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func approvalAsk(t *testing.T, c *harness.Caller, sandbox string, ask apiObject) (asked api.Approval) {
	t.Helper()
	response := c.Do("POST", "/v1/sandboxes/"+sandbox+"/approvals", ask)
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
