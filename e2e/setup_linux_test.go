package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func setupRun(w *harness.World, script string, flags ...string) harness.Result {
	return w.Draftbox(append(append([]string{"run"}, flags...), "--", "sh", "-c", script)...)
}

func setupList(w *harness.World) []api.Setup { return egressMust(w.Client().Setups(w.Context())) }

// setupHeld counts the sandboxes that the machine has, listed or not.
func setupHeld(w *harness.World) int {
	return len(egressMust(os.ReadDir(filepath.Join(w.Paths().Guest(), "sandboxes"))))
}

func TestSetupRunsOnce(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	var installs atomic.Int64
	proceed := make(chan struct{})
	port := egressHTTP(t, func(rw http.ResponseWriter, r *http.Request) {
		count := installs.Add(1)
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
		fmt.Fprintln(rw, "install", count)
	})
	w.Repo(map[string]string{
		".gitignore": "node_modules/\n*.gen\n", "web/package-lock.json": "1\n", "main.js": "old\n",
		"draftbox.yaml": "setup:\n  - echo fetching; mkdir web/node_modules; curl -sS localhost:" + port + " > web/node_modules/lib\n" +
			"  - echo spoilt > main.js; echo $EXTRA made > web/a.gen; mkdir -p ~/.local; echo tool > ~/.local/tool\n",
	})
	w.Write("web/node_modules/hosts", "")
	wantResult(t, w.Draftbox("create"), 1, "", "setup needs your trust")
	w.MustDraftbox("trust")
	w.MustDraftbox("allow", "net:host:"+port)
	wantResult(t, w.Draftbox("create", "--base", "live"), 1, "", "--no-setup")
	wantResult(t, setupRun(w, "ls web/node_modules", "--no-setup"), 0, "hosts\n")

	var creates []*harness.Process
	for _, name := range []string{"a", "b", "c"} {
		creates = append(creates, w.CLI("create", "--name", name, "--env", "EXTRA="+name).Start())
	}
	w.Eventually("three wait for one setup", func() bool { list := setupList(w); return len(list) == 1 && len(list[0].Sandboxes) == 3 })
	creates[0].ExpectStderr("  fetching")
	w.MustDraftbox("gc")
	close(proceed)
	const look = "cat web/node_modules/* web/a.gen ~/.local/tool main.js; ls web/node_modules; git status --porcelain"
	for i, name := range []string{"a", "b", "c"} {
		wantResult(t, creates[i].Wait(), 0, name+"\n", "running setup", `"main.js" was dropped`)
		wantResult(t, shIn(w, name, look).Run(), 0, "install 1\nmade\ntool\nold\nlib\n")
	}
	wantResult(t, w.Draftbox("diff", "a"), 0, "")
	if held := setupHeld(w); held != 3 {
		t.Errorf("the machine holds %d sandboxes", held)
	}

	w.Write("main.js", "new\n")
	w.Commit(".")
	if got := setupRun(w, look); got.Code != 0 || got.Stdout != "install 1\nmade\ntool\nnew\nlib\n" || strings.Contains(got.Stderr, "setup") {
		t.Errorf("after an edit of a source file: %s", got)
	}

	// What a sandbox does to the result is its own, and goes with its copies.
	wantResult(t, shIn(w, "a", "rm -r ~/.local web/node_modules; echo mine > web/mine").Run(), 0, "")
	w.MustDraftbox("snap", "create", "a", "bare")
	w.MustDraftbox("fork", "a", "fork")
	wantResult(t, shIn(w, "fork", "ls -A web; test ! -e ~/.local").Run(), 0, "a.gen\nmine\npackage-lock.json\n")
	wantResult(t, w.Draftbox("diff", "a", "--name-status"), 0, "A\tweb/mine\n")
	w.MustDraftbox("apply", "a")
	if w.Read("web/mine") != "mine\n" || w.Exists("web/a.gen") || !w.Exists("web/node_modules/hosts") {
		t.Error("the apply did not bring exactly the sandbox's own change")
	}
	w.MustDraftbox("discard", "fork")
	wantResult(t, shIn(w, "fork", "cat web/node_modules/lib").Run(), 0, "install 1\n")
	w.MustDraftbox("sync", "b")
	w.MustDraftbox("snap", "create", "b", "ready")
	w.MustDraftbox("create", "--name", "copy", "--template", "b@ready")
	w.MustDraftbox("gc")
	wantResult(t, shIn(w, "copy", "cat web/node_modules/lib ~/.local/tool main.js").Run(), 0, "install 1\ntool\nnew\n")

	// An agent uses the owner's result, and what it shapes is its own.
	agent := w.HTTP(w.Token("agent", "--project", w.Project))
	asAgent := func(request api.CreateSandbox, status int, want string) {
		t.Helper()
		request.Project = api.Text(w.Project)
		if got := agent.Do("POST", "/v1/sandboxes", request); got.Status != status || !strings.Contains(got.Body, want) {
			t.Errorf("an agent's %+v gave %s", request, got)
		}
	}
	asAgent(api.CreateSandbox{Setup: []string{"true"}}, http.StatusForbidden, "only the owner")
	asAgent(api.CreateSandbox{SetupMode: api.SetupAgain}, http.StatusForbidden, "only the owner")
	w.Write("web/package-lock.json", "2\n")
	asAgent(api.CreateSandbox{Net: "listed"}, http.StatusCreated, `"setup":"ran"`)
	wantResult(t, setupRun(w, "cat web/node_modules/lib"), 0, "install 3\n", "running setup")
	wantResult(t, setupRun(w, "cat web/node_modules/lib", "--redo-setup"), 0, "install 4\n")

	// A path that git comes to track is never covered.
	w.Write("web/a.gen", "tracked\n")
	w.Shell("git add -f web/a.gen").Must()
	wantResult(t, w.Draftbox("sync", "c"), 1, "", `would cover the project's "web/a.gen"`)
	wantResult(t, setupRun(w, "cat web/node_modules/lib web/a.gen"), 0, "install 5\ntracked\n")
}

func TestSetupThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	with := func(yaml string) *harness.Command {
		return w.CLI("create", "--profile", w.Write(filepath.Join(w.Dir, "p.yaml"), yaml))
	}
	for range 2 {
		wantResult(t, with(`setup: "printf 'no \\033[2Jsuch package'; exit 3"`).Run(), 1, "", "ended with code 3", `no \x1b[2Jsuch package`, "--no-setup")
	}
	wantResult(t, with("setup: sleep 100\nsetup_timeout: 100ms").Run(), 1, "", "code 124", "setup_timeout")
	wantResult(t, with("setup: uname\ncommands: {deny: [uname]}").Run(), 1, "", "code 126")
	w.Eventually("nothing is left of failures", func() bool { return setupHeld(w) == 0 })

	left := with("setup: echo begun; sleep 100").Start()
	left.ExpectStderr("  begun")
	w.Kill(left.PID())
	w.Eventually("a setup that nobody waits for ends", func() bool { return setupHeld(w) == 0 })

	removed := with("setup: echo begun; sleep 100").Start()
	removed.ExpectStderr("  begun")
	builds := setupList(w)
	w.MustDraftbox("rm", builds[len(builds)-1].Sandboxes[0])
	wantResult(t, removed.Wait(), 1, "", "was removed while it waited")
	w.Eventually("rm ends the setup", func() bool { return setupHeld(w) == 0 })

	w.Write("draftbox.yaml", "setup: echo private; exit 3\n")
	w.MustDraftbox("trust")
	told := w.HTTP(w.Token("agent", "--project", w.Project)).Do("POST", "/v1/sandboxes", api.CreateSandbox{Project: api.Text(w.Project)})
	if !strings.Contains(told.Body, "setup_failed") || strings.Contains(told.Body, "private") {
		t.Errorf("an agent was told %s", told)
	}

	cut := with("setup: echo begun; sleep 100").Start()
	cut.ExpectStderr("  begun")
	// Stopped, so that it neither hangs up nor asks again.
	cut.Signal(syscall.SIGSTOP)
	w.Kill(w.ManagerPID())
	w.Kill(cut.PID())
	wantResult(t, w.Draftbox("ls", "--json"), 0, "[]\n")
	w.Eventually("the next manager clears it", func() bool { return setupHeld(w) == 0 })
}

func TestSetupKeepsTheRootAndTheCaches(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		rootfsImport(w, "tiny", runtime.GOARCH, v1.Config{}, map[string]string{"bin/busybox": rootfsTool(t, "busybox"), "bin/sh": "-> busybox"})
		w.Write(".gitignore", "out\n")
		p := w.Write(filepath.Join(w.Dir, "p.yaml"), "image: tiny\nnet: none\nsetup: ['cat /proc/sys/kernel/random/uuid | tee /id ~/id > out']")
		const look = "cmp /id out && cmp /id ~/id && cat /id"
		first := setupRun(w, look, "--profile", p)
		if first.Code != 0 || first.Stdout == "" {
			t.Fatal(first)
		}
		wantResult(t, setupRun(w, look, "--profile", p), 0, first.Stdout)
		agent := w.HTTP(w.Token("agent", "--project", w.Project))
		if listed := agent.Do("GET", "/v1/images", nil); !strings.Contains(listed.Body, "tiny") || strings.Contains(listed.Body, "draftbox-setup") {
			t.Errorf("an agent's list is %s", listed)
		}
		root := egressMust(w.Client().Images(w.Context()))[0].Name
		if got := agent.Do("POST", "/v1/sandboxes", api.CreateSandbox{Project: api.Text(w.Project), Image: root}); !strings.Contains(got.Body, "only the owner can name") {
			t.Errorf("an agent's sandbox on %s gave %s", root, got)
		}
		w.MustDraftbox("gc")
		if images := w.MustDraftbox("image", "ls"); strings.Contains(images, "draftbox-setup") {
			t.Errorf("after gc: %s", images)
		}
		if again := setupRun(w, look, "--profile", p); again.Code != 0 || again.Stdout == first.Stdout {
			t.Errorf("after gc: %s", again)
		}

		// A request's commands are cached for all projects, with what they add to the user's caches.
		w.Write(filepath.Join(w.Home, ".npm/_cacache/users"), "user's\n")
		for i, project := range []string{w.Project, w.Mkdir(filepath.Join(w.Dir, "other"))} {
			made, err := w.Client().CreateSandbox(w.Context(), api.CreateSandbox{
				Project: api.Text(project), Net: "none", HostEnv: api.Texts(w.Environ()), Setup: []string{"ls -A > ~/saw; mkdir -p ~/.npm/_cacache; echo fetched > ~/.npm/_cacache/new"},
			})
			if want := []string{api.SetupRan, api.SetupCached}[i]; err != nil || made.Setup != want {
				t.Fatalf("setup is %q and not %s: %v", made.Setup, want, err)
			}
			wantResult(t, shIn(w, made.Name, "cat ~/saw ~/.npm/_cacache/*").Run(), 0, "fetched\nuser's\n")
		}
	})
}

func TestSetupOnAnotherMachine(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	w.Write(".gitignore", "out\n")
	p := w.Write(filepath.Join(w.Dir, "p.yaml"), "net: none\nsetup: ['cat /proc/sys/kernel/random/uuid | tee ~/id > out']")
	const look = "cmp out ~/id && cat out"
	first := setupRun(w, look, "--profile", p)
	if first.Code != 0 || first.Stdout == "" {
		t.Fatal(first)
	}
	wantResult(t, setupRun(w, look, "--profile", p), 0, first.Stdout)
	for _, home := range egressMust(filepath.Glob(filepath.Join(w.StandIn().Guest(), "layers/*/files/home"))) {
		egressMust(0, harness.RemoveAll(filepath.Dir(filepath.Dir(home))))
	}
	if again := setupRun(w, look, "--profile", p); again.Code != 0 || again.Stdout == first.Stdout {
		t.Errorf("after its layer was lost: %s", again)
	}
}
