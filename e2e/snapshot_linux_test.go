package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// snapWorld gives w a repository, and a sandbox on it named work.
func snapWorld(w *harness.World) *harness.World {
	w.Repo(map[string]string{"a.txt": "one\n", "sub/b.txt": "two\n", ".gitignore": "out/\n"})
	w.MustDraftbox("create", "--name", "work")
	return w
}

func snapSh(w *harness.World, name, script string) string {
	return w.MustDraftbox("exec", name, "--", "sh", "-ec", script)
}

// snapState is all that a snapshot holds, as the sandbox sees it.
func snapState(w *harness.World, name string) string {
	return snapSh(w, name, `for dir in . "$HOME"; do (cd "$dir"
		find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
		find . -name .git -prune -o -type f -print | sort | xargs -r cat
	) done; git log --format=%s 2>/dev/null || true`)
}

func snapList(w *harness.World, name string) (list []api.Snapshot) {
	w.CLI("snap", "ls", name, "--json").JSON(&list)
	return list
}

// snapNames lists "name:reason", newest first.
func snapNames(w *harness.World, name string) string {
	var names []string
	for _, s := range snapList(w, name) {
		names = append(names, s.Name+":"+s.Reason)
	}
	return strings.Join(names, " ")
}

func snapRefused(t *testing.T, w *harness.World, line, cause string) {
	t.Helper()
	wantRefusal(t, w.Draftbox(strings.Fields(line)...), 1, cause)
}

func TestSnapshotRestoresAllAndCanBeUndone(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *harness.World) {
		snapSh(snapWorld(w), "work", `echo edit >a.txt; git commit -qam first; echo new >untracked; chmod 750 untracked; rm sub/b.txt
			mkdir out empty; echo built >out/bin; ln -s a.txt link; echo token >~/.rc`)
		early, earlyDiff := snapState(w, "work"), w.MustDraftbox("diff", "work")
		snapSh(w, "work", `mkfifo /tmp/in /tmp/out; (while read line </tmp/in; do echo "got $line" >/tmp/out; done) >/dev/null 2>&1 &`)
		wantEqual(t, "the name", strings.TrimSpace(w.MustDraftbox("snap", "create", "work", "early")), "early")
		wantEqual(t, "a server after a snapshot", strings.TrimSpace(snapSh(w, "work", "echo it >/tmp/in; cat /tmp/out")), "got it")

		snapSh(w, "work", `echo later >a.txt; git commit -qam second; rm -r untracked link empty; echo back >sub/b.txt; echo more >other
			echo rebuilt >out/bin; echo x >out/extra; rm ~/.rc; echo y >~/.later`)
		late := snapState(w, "work")
		w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
		runsWant(t, w.Draftbox("snap", "restore", "work", "early"), 0, "",
			"the restore stopped 1 run in work\ndraftbox: restored work to early; to undo it: draftbox snap restore work auto-1")
		if sandbox, err := w.Client().Sandbox(w.Context(), "work"); err != nil || sandbox.State != api.Running {
			t.Errorf("after the restore: %s, %v", sandbox.State, err)
		}
		wantEqual(t, "restored", snapState(w, "work"), early)
		wantEqual(t, "the diff", w.MustDraftbox("diff", "work"), earlyDiff)

		w.MustDraftbox("stop", "work")
		w.MustDraftbox("snap", "restore", "work", "auto-1")
		if sandbox, err := w.Client().Sandbox(w.Context(), "work"); err != nil || sandbox.State != api.Stopped {
			t.Errorf("after the restore of a stopped sandbox: %s, %v", sandbox.State, err)
		}
		wantEqual(t, "undone", snapState(w, "work"), late)
		wantEqual(t, "the project", w.Shell("git status --porcelain --ignored").Must(), "")
	})
}

func TestSnapshotKeepsItsBase(t *testing.T) {
	t.Parallel()
	w := snapWorld(harness.New(t, harness.User))
	snapSh(w, "work", "echo applied >a.txt")
	w.MustDraftbox("apply", "work")
	snapSh(w, "work", "echo draft >a.txt")
	diff := w.MustDraftbox("diff", "work")
	w.MustDraftbox("snap", "create", "work", "old")
	state := snapState(w, "work")

	w.Write("sub/b.txt", "the host's\n")
	w.Write(".env", "SECRET=1\n")
	w.MustDraftbox("sync", "work")
	wantEqual(t, "the snapshots, with nothing changed before the sync", snapNames(w, "work"), "old:named")
	wantEqual(t, "synced", strings.TrimSpace(snapSh(w, "work", "cat sub/b.txt")), "the host's")
	synced := snapState(w, "work")

	w.MustDraftbox("snap", "restore", "work", "old")
	wantEqual(t, "restored", snapState(w, "work"), state)
	wantEqual(t, "the diff against what was applied", w.MustDraftbox("diff", "work"), diff)
	if sandbox, err := w.Client().Sandbox(w.Context(), "work"); err != nil || sandbox.Hides != 0 {
		t.Errorf("the old base hides %q, %v", sandbox.Hidden, err)
	}
	w.MustDraftbox("snap", "restore", "work", "auto-1")
	wantEqual(t, "undone", snapState(w, "work"), synced)
}

func TestSnapshotCommandsRefuseAndAsk(t *testing.T) {
	t.Parallel()
	w := snapWorld(harness.New(t, harness.User))
	w.MustDraftbox("create", "--name", "live", "--base", "live")
	w.MustDraftbox("snap", "create", "work", "one")
	for line, cause := range map[string]string{
		"snap create work one":                        "has a snapshot named one already",
		"snap create work a/b":                        "cannot be a snapshot's name",
		"snap create work a@b":                        "cannot be a snapshot's name",
		"snap create work ..":                         "cannot be a snapshot's name",
		"snap create work snap_x":                     "cannot be a snapshot's name",
		"snap create work " + strings.Repeat("x", 64): "cannot be a snapshot's name",
		"snap create none one":                        "there is no sandbox",
		"snap restore work":                           "needs the name of a snapshot",
		"snap restore work two":                       `has no snapshot "two"`,
		"snap rm work ../x":                           `has no snapshot "../x"`,
		"snap create live one":                        "its base is live",
		"snap restore live one":                       "its base is live",
		"fork live new":                               "its base is live",
		"create --template live@one":                  "its base is live",
		"fork work@ new":                              "neither NAME nor NAME@SNAP",
		"fork work@two new":                           `has no snapshot "two"`,
		"fork work live":                              "there is a sandbox named live already",
		"fork work a/b":                               "cannot be a sandbox's name",
	} {
		snapRefused(t, w, line, cause)
	}
	wantEqual(t, "after the refusals", snapNames(w, "work"), "one:named")
	for _, line := range []string{"snap restore work o", "fork work@o", "create --template work@o"} {
		if offered := w.MustDraftbox(strings.Fields("__complete " + line)...); !strings.Contains(offered, "one\tnamed") {
			t.Errorf("%s completes to %q", line, offered)
		}
	}

	for _, test := range []struct {
		flags, answer string
		code, left    int
	}{{"", "\r", 1, 1}, {"", "y\r", 0, 0}, {"-f", "", 0, 0}} {
		w.MustDraftbox("stop", "work")
		w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
		p := w.CLI(strings.Fields("snap restore work one " + test.flags)...).StartPTY()
		if test.answer == "" {
			p.Expect("stopped 1 run")
		} else {
			p.Expect("stops 1 run")
			p.Expect("[y/N]")
			p.Send(test.answer)
		}
		r := p.Wait()
		if runs, err := w.Client().LiveRuns(w.Context(), "work"); r.Code != test.code || len(runs) != test.left || err != nil {
			t.Errorf("%+v: %s with %d runs left, %v", test, r, len(runs), err)
		}
	}
}

func TestSnapshotsOutliveCleanUp(t *testing.T) {
	t.Parallel()
	w := snapWorld(harness.New(t, harness.User))
	snapSh(w, "work", "echo applied >a.txt")
	w.MustDraftbox("apply", "work")
	snapSh(w, "work", "echo work >only")
	w.MustDraftbox("snap", "create", "work", "keep")
	runsWant(t, w.Draftbox("rm", "work"), 1, "", "would also delete 1 named snapshot (keep)")
	w.MustDraftbox("discard", "work")
	w.MustDraftbox("stop", "work")
	if said := w.MustDraftbox("gc", "--older-than", "1ms"); !strings.Contains(said, "kept for 1 named snapshot") {
		t.Errorf("gc said %q", said)
	}

	applied := func() []string {
		dirs, _ := filepath.Glob(w.Paths().Blobs("*"))
		return dirs
	}
	orphan := w.Mkdir(w.Paths().Blobs("sb_gone"))
	w.Kill(w.ManagerPID())
	w.Endpoint()
	w.Eventually("the orphan goes", func() bool { return !w.Exists(orphan) })
	wantEqual(t, "applied content", fmt.Sprint(len(applied())), "1")
	runsWant(t, w.Draftbox("rm", "work"), 0, "", "removed with work: 1 named snapshot (keep)")
	wantEqual(t, "applied content after rm", fmt.Sprint(applied()), "[]")
}

func TestSnapshotsAreKeptByCount(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.MustDraftbox("create", "--name", "work", "--no-project")
	owner, c := w.HTTP(w.Token("owner")), w.Client()
	w.MustDraftbox("snap", "create", "work", "empty")
	for i := range 11 {
		apiRun(t, owner, "work", fmt.Sprintf("echo %d >n", i+1))
		if _, err := c.Restore(w.Context(), "work", "empty"); err != nil {
			t.Fatal(err)
		}
	}
	list := snapList(w, "work")
	if len(list) != 11 || list[9].Name != "auto-2" || list[10].Name != "empty" {
		t.Fatalf("kept %s", snapNames(w, "work"))
	}
	// The snapshot before this restore would push out the very one to be restored.
	w.MustDraftbox("snap", "restore", "work", "auto-2")
	wantEqual(t, "the oldest", strings.TrimSpace(snapSh(w, "work", "cat n")), "2")
}
