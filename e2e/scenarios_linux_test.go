package e2e

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// A scenario is a test that holds on every kind of machine. By itself it runs on the local one.
type scenario = func(*testing.T)

// scenarios also run on an SSH host in `make test`, and in a real VM in `make test-vm`.
var scenarios = []scenario{
	TestDoctorPasses, TestNpmTestNeedsNoSetUp,
	TestRunsCarryExactBytes, TestRunsEnd, TestTerminal, TestWallsKeepSignalsFromPID1,
	TestLimitsProcesses, TestLimitsMemory, TestLimitsCPU, TestStatsAndUpdateFollowALoad,
	TestFrozenBase, TestGitInADraft, TestDraftEverydayEdits, TestAppliedContentIsTheBase,
	TestForkIsACopyThatOutlivesItsSource, TestSnapshotPausesUnseen,
	TestApprovalOfCommands, TestPlaceholdersAreSwapped, TestPortsAreForwarded, TestMountAddsToASandboxThatIsIdle,
	TestDebianImageInstallsAPackage,
	TestApprovalOfConnections, TestSnapshotRestoresAllAndCanBeUndone, TestMounts, TestSecretsAreHandedOverAndRevoked,
}

// runScenarios runs one after the other.
func runScenarios(t *testing.T, list []scenario) {
	for _, test := range list {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), "e2e.Test")
		// The outer subtest ends only with the inner one, though that is parallel.
		t.Run(name, func(t *testing.T) { t.Run("there", test) })
	}
}

// What is not about Lima is tried on the SSH host.
func TestOnTheStandIn(t *testing.T) {
	t.Parallel()
	harness.OnStandIn(t)
	runScenarios(t, []scenario{TestApprovalOfConnections})
}

func TestOnSSH(t *testing.T) {
	t.Parallel()
	harness.OnSSH(t)
	runScenarios(t, scenarios)
}

func TestDoctorPasses(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	// The doctor makes no VM.
	w.MustDraftbox("run", "--", "true")
	var passes []api.Check
	for _, name := range []string{"guest", "sandbox", "cpu limit", "memory limit", "pids limit"} {
		passes = append(passes, api.Check{Name: name, Status: api.CheckOK})
	}
	wantChecks(t, w, passes...)
}

func TestNpmTestNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{
		"package.json": `{"name": "sum", "scripts": {"test": "node test.js"}}`,
		"test.js":      `console.log("sum", 1 + 2)`,
		".npmrc":       "update-notifier=false\n",
	})
	if got := w.Draftbox("run", "--", "npm", "test"); got.Code != 0 || !strings.Contains(got.Stdout, "sum 3") {
		t.Error(got)
	}
}
