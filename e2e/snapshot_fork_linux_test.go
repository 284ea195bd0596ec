package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestForkIsACopyThatOutlivesItsSource(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n", ".gitignore": "out/\n"})
		w.MustDraftbox("create", "--name", "work", "--env", "KEPT=yes", "--disk", "1g", "--ttl", "1h")
		snapSh(w, "work", "echo applied >a.txt")
		w.MustDraftbox("apply", "work")
		snapSh(w, "work", "echo draft >a.txt; mkdir out; echo built >out/bin; echo token >~/.rc")
		early := snapState(w, "work")
		w.MustDraftbox("snap", "create", "work", "early")
		snapSh(w, "work", "echo new >new.txt")
		late, diff := snapState(w, "work"), w.MustDraftbox("diff", "work")
		w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
		w.Write("host.txt", "made since\n")

		var fork api.Sandbox
		w.CLI("fork", "work", "now", "--json").JSON(&fork)
		if fork.State != api.Running || fork.ForkOf != "work@auto-1" || fork.Limits.DiskBytes != 1<<30 || fork.ExpiresAt != nil {
			t.Errorf("the fork is %+v", fork)
		}
		wantEqual(t, "the name", strings.TrimSpace(w.MustDraftbox("fork", "work@early", "then")), "then")
		if runs, err := w.Client().LiveRuns(w.Context(), "work"); len(runs) != 1 {
			t.Errorf("the source has %d runs, %v", len(runs), err)
		}
		snapSh(w, "then", "echo mine >>a.txt; echo mine >>~/.rc")
		wantEqual(t, "the source", snapState(w, "work"), late)

		w.MustDraftbox("rm", "-f", "work")
		w.EndManager()
		wantEqual(t, "the fork", snapState(w, "now"), late)
		wantEqual(t, "its diff", w.MustDraftbox("diff", "now"), diff)
		wantEqual(t, "its settings", strings.TrimSpace(snapSh(w, "now", "echo $KEPT")), "yes")
		if r := w.Draftbox("undo", "now"); r.Code != 1 || w.Read("a.txt") != "applied\n" {
			t.Errorf("the fork undid its source's apply: %s", r)
		}
		w.MustDraftbox("snap", "restore", "then", "auto-1")
		wantEqual(t, "the other fork's start", snapState(w, "then"), early)
	})
}

func TestTemplateTakesItsOwnSettings(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n", "secrets/key": "key\n", ".gitignore": ".env\n"})
	w.Write(".env", "SECRET=1\n")
	w.MustDraftbox("create", "--name", "work", "--env", "OLD=old")
	snapSh(w, "work", "echo ready >a.txt; echo tool >~/tool")
	state := snapState(w, "work")
	w.MustDraftbox("snap", "create", "work", "ready")

	var made api.Sandbox
	other := w.Mkdir("../other")
	w.CLI("create", "--template", "work@ready", "--name", "new", "--env", "NEW=new", "--disk", "1g", "--json").In(other).JSON(&made)
	if string(made.Project) != w.Project || made.ForkOf != "work@ready" || made.Limits.DiskBytes != 1<<30 || made.Hides != 1 {
		t.Errorf("made %+v", made)
	}
	wantEqual(t, "the state", snapState(w, "new"), state)
	wantEqual(t, "the variables", strings.TrimSpace(snapSh(w, "new", "echo $OLD$NEW")), "new")

	hiding, harmless := w.Write("../hiding.yaml", "hide: [secrets/**]"), w.Write("../harmless.yaml", "hide: ['*.pem']")
	w.MustDraftbox("create", "--template", "work@ready", "--name", "harmless", "--profile", harmless)
	snapSh(w, "work", "echo key >own.pem")
	w.MustDraftbox("snap", "create", "work", "keyed")
	// A diff or a discard would show these again.
	w.MustDraftbox("apply", "work")
	snapSh(w, "work", "rm -r own.pem secrets")
	w.MustDraftbox("snap", "create", "work", "deleted")
	for flags, cause := range map[string]string{
		"work":                               "NAME@SNAP",
		"work@none":                          `has no snapshot "none"`,
		"work@ready --project " + other:      "is of another project",
		"work@ready --no-project":            "exclude each other",
		"work@ready --base live":             "brings its own base",
		"work@ready --from HEAD":             "brings its own base",
		"work@ready --profile " + hiding:     `hides "secrets`,
		"work@deleted --profile " + hiding:   `hides "secrets`,
		"work@deleted --profile " + harmless: `hides "own.pem"`,
		"work@keyed --profile " + harmless:   `hides "own.pem"`,
	} {
		snapRefused(t, w, "create --template "+flags, cause)
	}
	owner := w.HTTP(w.Token("owner"))
	if seen := apiWant(t, owner.Do("POST", "/v1/previews", apiObject{"template": "work@ready"}), 200); seen["sandbox"].(apiObject)["project"] != w.Project {
		t.Errorf("the preview is %v", seen)
	}
	if list, err := w.Client().Sandboxes(w.Context()); len(list) != 3 {
		t.Errorf("%d sandboxes, %v", len(list), err)
	}
}

func TestSnapshotsOfAnAgent(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent, stranger := w.HTTP(w.Token("agent")), w.HTTP(w.Token("agent"))
	const work = "/v1/sandboxes/work"
	apiCreate(t, agent, "work", w.Project)

	apiCreate(t, agent, "idle", w.Project)
	apiRun(t, agent, "idle", "cat a.txt")
	w.Eventually("the first run gets one", func() bool { return len(snapList(w, "idle")) > 0 })
	apiRun(t, agent, "idle", "cat a.txt")
	apiRun(t, owner, "work", "echo owner >a.txt")
	apiRun(t, agent, "work", "echo 1 >a.txt")
	w.Eventually("a snapshot follows the run", func() bool { return len(snapList(w, "work")) > 0 })
	var last apiObject
	for _, n := range []string{"2", "3", "4"} {
		last = apiRun(t, agent, "work", "echo "+n+" >a.txt")
	}
	w.Eventually("one follows the last run", func() bool { return snapList(w, "work")[0].Run == last["id"] })
	wantEqual(t, "after a run that changed nothing", snapNames(w, "idle"), "auto-1:run")

	// It becomes the way back, which later runs do not push out.
	newest := snapList(w, "work")[0]
	apiWant(t, agent.Do("POST", work+"/snapshots/auto-1/restore", nil), 200)
	if now := snapList(w, "work")[0]; now.ID != newest.ID || newest.Reason != api.SnapshotRun || now.Reason != api.SnapshotRestore {
		t.Errorf("%+v became %+v", newest, now)
	}
	wantEqual(t, "restored", strings.TrimSpace(snapSh(w, "work", "cat a.txt")), "1")

	w.MustDraftbox("snap", "create", "work", "owners")
	apiProblem(t, agent.Do("DELETE", work+"/snapshots/owners", nil), 403, api.CodeForbidden)
	apiProblem(t, agent.Do("DELETE", work+"?force=true", nil), 403, api.CodeForbidden)
	apiProblem(t, stranger.Do("POST", "/v1/sandboxes", apiObject{"template": "work@owners"}), 404, api.CodeNotFound)
	apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"template": "work@owners", "profile": "dev"}), 403, api.CodeForbidden)
	apiWant(t, agent.Do("POST", "/v1/sandboxes", apiObject{"template": "work@owners"}), 201)

	apiWant(t, agent.Do("POST", work+"/fork", apiObject{"name": "agents"}), 201)
	apiWant(t, agent.Do("GET", "/v1/sandboxes/agents", nil), 200)
	w.MustDraftbox("fork", "work", "mine")
	apiProblem(t, agent.Do("GET", "/v1/sandboxes/mine", nil), 404, api.CodeNotFound)
	var disk api.Disk
	if stranger.Do("GET", "/v1/disk", nil).JSON(&disk); len(disk.Sandboxes) != 0 {
		t.Errorf("a stranger sees %+v", disk.Sandboxes)
	}

	w.MustDraftbox("mount", "work", "--rw", w.Mkdir("../shared")+":/mnt/shared")
	apiProblem(t, agent.Do("POST", work+"/fork", nil), 403, api.CodeForbidden)
	apiWant(t, owner.Do("POST", work+"/fork", nil), 201)
}
