package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const (
	faultsProject = `mkdir -p tree/in; echo old | tee gone tree/in/f to-dir >host; seq 9 >edit; git init -q; git add -A; git commit -qm first`
	// Between them, two rounds of work hold every kind of write.
	faultsWork    = `sed -i 1s/1/draft/ edit; rm -r gone tree to-dir; mkdir to-dir; echo new | tee to-dir/f added >~/note; ln -s edit link`
	faultsMore    = `echo more | tee -a edit gone ~/note >~/other; rm -r to-dir added; git commit -qam more`
	faultsListing = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; grep -r --exclude-dir=.git '' . | sort`
	faultsView    = faultsListing + `; git log --format=%s; git --no-optional-locks status --porcelain; grep -s '' ~/note ~/other || true`
)

// faultsAction is something that must happen wholly or not at all.
type faultsAction struct {
	base    string
	prepare func(d draftCase)
	command string
	// steps are those that a clean run must show, so that the test cannot lose its labels unnoticed.
	steps []string
	// prove checks that the new state can be relied on.
	prove func(d draftCase)
}

func faultsActions() map[string]faultsAction {
	applied := func(d draftCase) { d.says(d.do("apply"), 0) }
	unapplied := func(d draftCase) {
		d.changes("A\tadded\nM\tedit\nD\tgone\nA\tlink\nD\tto-dir\nA\tto-dir/f\nD\ttree/in/f\n")
	}
	movedOn := func(d draftCase) {
		d.says(d.Draftbox("snap", "create", d.name, "kept"), 0)
		d.inside(faultsMore)
	}
	return map[string]faultsAction{
		"apply":      {base: "frozen", command: "apply NAME", steps: []string{"manager apply.moving"}},
		"undo":       {base: "frozen", prepare: applied, command: "undo NAME", steps: []string{"manager apply.moving"}, prove: unapplied},
		"live apply": {base: "live", command: "apply NAME", steps: []string{"manager apply.moving"}},
		"live undo":  {base: "live", prepare: applied, command: "undo NAME", steps: []string{"manager apply.moving", "guest put.entry"}, prove: unapplied},
		"snapshot": {base: "frozen", command: "snap create NAME kept", steps: []string{"manager snapshot.record", "guest snapshot.copy"}, prove: func(d draftCase) {
			want := d.inside("(" + faultsView + "); (" + faultsMore + ")")
			d.says(d.Draftbox("snap", "restore", d.name, "kept"), 0)
			d.is(d.inside(faultsView), want)
		}},
		"restore": {base: "frozen", prepare: movedOn, command: "snap restore NAME kept", steps: []string{"manager restore.record", "guest restore.swapping"}},
		"fork":    {base: "frozen", command: "fork NAME NAME-fork", steps: []string{"manager fork.start"}},
		"sync": {base: "frozen", command: "sync NAME", steps: []string{"manager sync.rebase", "guest layer.commit", "guest put.entry"}, prepare: func(d draftCase) {
			d.inside("git add added; git commit -qm draft")
			// Its own content, since projects share layers.
			d.host("sed -i 9s/9/host/ edit; echo new >host; git commit -qm host host; echo " + d.name + " >.git/description")
		}},
	}
}

// begin makes a project and a sandbox that are ready for the action.
func (a faultsAction) begin(t *testing.T, w *harness.World) draftCase {
	d := draftCase{w.For(t), t, fmt.Sprint("d", draftCount.Add(1))}
	d.Project = d.Mkdir(filepath.Join(w.Home, d.name))
	// On a small disk, too.
	d.Host("mkdir", "-p", d.Project).In("/").Must()
	d.host(faultsProject)
	d.MustDraftbox("create", "--name", d.name, "--base", a.base)
	if a.base == "live" {
		d.changes("")
	}
	if d.inside(faultsWork); a.prepare != nil {
		a.prepare(d)
	}
	return d
}

func (a faultsAction) run(d draftCase) harness.Result {
	return d.Draftbox(strings.Fields(strings.ReplaceAll(a.command, "NAME", d.name))...)
}

// states runs the action with no fault, and returns the old state and the new.
func (a faultsAction) states(d draftCase, around func(do func())) (before, after string) {
	before = faultsState(d)
	around(func() { d.says(a.run(d), 0) })
	if after = faultsState(d); before == after {
		d.t.Fatal("the action changed nothing")
	}
	faultsEnd(d)
	return before, after
}

// faultsState is all that a user can see of a project and its sandboxes. Automatic
// snapshots are left out: one that was taken before a failure does no harm.
func faultsState(d draftCase) string {
	d.t.Helper()
	manager := d.Client()
	state := "project:\n" + d.host(faultsListing)
	for _, name := range faultsSandboxes(d) {
		var patch strings.Builder
		d.must(manager.Diff(d.Context(), name, &patch))
		state += "sandbox" + strings.TrimPrefix(name, d.name) + ":\n" + d.MustDraftbox("exec", name, "--", "sh", "-ec", faultsView) + patch.String()
		snapshots, err := manager.Snapshots(d.Context(), name)
		d.must(err)
		for _, snapshot := range snapshots {
			if !strings.HasPrefix(snapshot.Name, "auto-") {
				state += "snapshot " + snapshot.Name + "\n"
			}
		}
	}
	return state
}

// faultsSandboxes waits until the manager has cleared what was half made.
func faultsSandboxes(d draftCase) (names []string) {
	manager := d.Client()
	d.Eventually("every sandbox is running or stopped", func() bool {
		sandboxes, err := manager.Sandboxes(d.Context())
		d.must(err)
		names = nil
		for _, s := range sandboxes {
			if s.State != api.Running && s.State != api.Stopped {
				return false
			}
			if string(s.Project) == d.Project {
				names = append(names, s.Name)
			}
		}
		return true
	})
	slices.Sort(names)
	return names
}

func faultsEnd(d draftCase) { d.MustDraftbox(append([]string{"rm", "-f"}, faultsSandboxes(d)...)...) }

func TestAFaultLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	for name, a := range faultsActions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.New(t, harness.User, harness.WithFaults())
			var steps []harness.Step
			times := map[harness.Step]int{}
			before, after := a.states(a.begin(t, w), func(do func()) {
				steps = w.StepsOf(do)
				for _, step := range steps {
					times[step] = w.Times(step)
				}
			})
			for _, want := range a.steps {
				if !slices.ContainsFunc(steps, func(s harness.Step) bool { return s.String() == want }) {
					t.Fatalf("%s is not among %q", want, steps)
				}
			}
			for _, step := range steps {
				// A step that repeats finds the disk full from its first time on, and is killed halfway.
				kill := func(w *harness.World, step harness.Step, do func()) { w.KillAfter(times[step]/2, step, do) }
				for kind, fault := range map[string]func(*harness.World, harness.Step, func()){"kill": kill, "full": (*harness.World).FillAt} {
					t.Run(kind+" "+step.String(), func(t *testing.T) {
						d := a.begin(t, w)
						var result harness.Result
						fault(d.World, step, func() { result = a.run(d) })
						state := faultsState(d)
						if state == before && result.Code != 0 {
							d.says(a.run(d), 0)
							state = faultsState(d)
						}
						if state != after {
							t.Fatalf("%s\nagainst the old state: %s\nagainst the new: %s", result, faultsDifference(before, state), faultsDifference(after, state))
						}
						if a.prove != nil {
							a.prove(d)
						}
						faultsEnd(d)
					})
				}
			}
		})
	}
}

func faultsDifference(want, got string) string {
	only := func(in, other string) []string {
		return slices.DeleteFunc(strings.Split(in, "\n"), func(line string) bool { return slices.Contains(strings.Split(other, "\n"), line) })
	}
	return fmt.Sprintf("lacks %q, and adds %q", only(want, got), only(got, want))
}
