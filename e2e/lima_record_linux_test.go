package e2e

import (
	"path/filepath"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestLimaKeepsItsRunsThoughItsRecordIsDamaged(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	w.MustDraftbox("create", "--name", "box")
	run := runsSh(w, `echo up; read word; echo "got $word"; exit 7`).Start()
	run.Expect("up\n")
	w.Write(filepath.Join(filepath.Dir(w.StandIn().Instance()), "_draftbox.json"), `{"vers`)
	w.Kill(w.ManagerPID())
	run.Send("this\n")
	if got := run.Wait(); got.Code != 7 || got.Stdout != "up\ngot this\n" {
		t.Errorf("the run ended with %s", got)
	}
}
