package e2e

import (
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestMachineWithADamagedRecordIsOnlyForgottenByForce(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	const damaged = `{"version": 1, "na`
	record := w.Write(w.Paths().Machine("far.json"), damaged)
	w.Setenv(api.MachineVar, "FAR")
	machineSays(t, w.Draftbox("run", "--no-project", "--", "true"), 125, `far\.json cannot be read`)
	machineSays(t, w.Draftbox("machine", "ls"), 0, `far .*unreachable`)
	w.MustDraftbox("run", "--no-project", "--machine", "local", "--", "true")
	w.MustDraftbox("shutdown")
	machineSays(t, w.Draftbox("machine", "rm", "far"), 1, "machine rm -f far")
	if w.Read(record) != damaged {
		t.Error("the record was touched")
	}
	machineSays(t, w.Draftbox("machine", "rm", "-f", "far"), 0, "far is forgotten")
	machineSays(t, w.Draftbox("run", "--no-project", "--", "true"), 125, `no machine "FAR"`)
}
