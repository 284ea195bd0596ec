package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestSnapshotHalfRestoredIsNeverUsed(t *testing.T) {
	t.Parallel()
	w := snapWorld(harness.New(t, harness.User))
	order := func(name string) string { return w.Write(filepath.Join(w.State, "faults", name), "") }
	order("seen")
	snapSh(w, "work", "echo early >a.txt")
	w.MustDraftbox("snap", "create", "work", "early")
	w.MustDraftbox("snap", "create", "work", "spare")
	snapSh(w, "work", "echo late >a.txt")

	full := order("restore.record.full")
	const cause = "until its restore has finished"
	for _, line := range []string{
		"snap restore work early", "start work", "diff work", "apply work", "discard work", "sync work", "rm work", "cp work:a.txt copy",
		"snap create work x", "snap diff work spare", "fork work x", "create --template work@spare",
	} {
		snapRefused(t, w, line, cause)
	}
	runsWant(t, w.Draftbox("exec", "work", "--", "true"), 125, "", cause)
	snapRefused(t, w, "snap rm work early", "has not finished")
	w.MustDraftbox("snap", "rm", "work", "spare")
	if said := w.MustDraftbox("gc", "--older-than", "1ms"); !strings.Contains(said, "kept for a restore") {
		t.Errorf("gc said %q", said)
	}
	var glances []api.Glance
	if w.HTTP(w.Token("viewer")).Do("GET", "/v1/overview", nil).JSON(&glances); glances[0].Summary != nil {
		t.Errorf("the overview counts %+v", glances[0].Summary)
	}

	w.Remove(full)
	if diff := w.MustDraftbox("diff", "work"); !strings.Contains(diff, "+early") {
		t.Errorf("once there is room, the diff is %q", diff)
	}

	for _, step := range []string{"fork.begin", "fork.start"} {
		full := order(step + ".full")
		snapRefused(t, w, "fork work new", "no space left")
		w.Remove(full)
		order(step + ".kill")
		w.Draftbox("fork", "work", "new")
		list, err := w.Client().Sandboxes(w.Context())
		if dirs, _ := filepath.Glob(filepath.Join(w.Paths().Guest(), "sandboxes", "*")); len(list) != 1 || len(dirs) != 1 {
			t.Errorf("%s left %+v and %q, %v", step, list, dirs, err)
		}
	}
}
