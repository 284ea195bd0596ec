package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func usageProcesses(w *harness.World, name string) (list []api.Process) {
	w.CLI("ps", name, "--json").JSON(&list)
	return list
}

func usageStats(w *harness.World, name string) (stats api.Stats) {
	w.CLI("stats", name, "--json").JSON(&stats)
	return stats
}

func TestStatsAndUpdateFollowALoad(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.MustDraftbox("create", "--name", "load", "--mem", "128m")
		if idle := usageStats(w, "load"); idle.Pids != 0 || idle.CPUSeconds != 0 || idle.Limits.MemoryBytes != 128<<20 {
			t.Fatalf("idle: %+v", idle)
		}
		const load = "import sys, time\nopen('/tmp/f', 'wb').write(b'x' * (8 << 20))\nheld = b'x' * (48 << 20)\nprint('ready', flush=True)\n" +
			"end = time.time() + 60\nwhile time.time() < end: pass"
		p := w.CLI("exec", "load", "--", "python3", "-c", load).Start()
		p.Expect("ready")
		if s := usageStats(w, "load"); s.Pids != 1 || s.MemoryBytes < 48<<20 {
			t.Errorf("under load: %+v", s)
		}
		// The disk is polled, and more rarely where a walk is slow.
		w.Eventually("the file is counted", func() bool { return usageStats(w, "load").DiskBytes >= 8<<20 })
		wantRefusal(t, w.Draftbox("update", "load", "--mem", "16m"), 1, "holds")
		w.MustDraftbox("update", "load", "--cpu", "0.05", "--mem", "96m")
		w.Eventually("the spin is throttled", func() bool {
			s := usageStats(w, "load")
			return s.ThrottledSeconds > 0.1 && s.CPUSeconds > 0
		})
		if text := w.MustDraftbox("stats", "load"); !strings.Contains(text, "of 0.05") || !strings.Contains(text, "of 96 MiB") {
			t.Errorf("stats printed %q", text)
		}
		w.MustDraftbox("update", "load", "--cpu", "2")

		spinner, before := usageProcesses(w, "load")[0], usageStats(w, "load").CPUSeconds
		if err := w.Client().SignalProcess(w.Context(), "load", spinner.PID, "kill"); err != nil || p.Wait().Code != 137 {
			t.Fatalf("killing %+v: %v", spinner, err)
		}
		if after := usageStats(w, "load"); after.CPUSeconds < before {
			t.Errorf("an ended run's time was forgotten: %v, then %+v", before, after)
		}

		hog := []string{"exec", "load", "--", "python3", "-c", "b'x' * (110 << 20)"}
		for _, when := range []string{"at once", "after a restart"} {
			if r := w.Draftbox(hog...); r.Code != 137 || !strings.Contains(r.Stderr, "96 MiB") || usageStats(w, "load").OOMKills != 1 {
				t.Errorf("%s: %s", when, r)
			}
			w.MustDraftbox("stop", "load")
		}
		if stopped := usageStats(w, "load"); stopped.DiskBytes < 8<<20 || stopped.MemoryBytes != 0 {
			t.Errorf("stopped: %+v", stopped)
		}
		w.MustDraftbox("update", "load", "--mem", "256m")
		w.MustDraftbox(hog...)
		wantRefusal(t, w.Draftbox("update", "load"), 1, "needs --cpu")
		wantRefusal(t, w.Draftbox("update", "load", "--mem", "lots"), 1, "memory")
	})
}

func TestAnAgentLowersLimitsAndCannotRaiseThem(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	agent := w.HTTP(w.Token("agent"))
	agent.Do("POST", "/v1/sandboxes", apiObject{"name": "mine", "memory": "128m"})
	apiWant(t, agent.Do("PATCH", "/v1/sandboxes/mine", apiObject{"memory": "64m"}), http.StatusOK)
	apiProblem(t, agent.Do("PATCH", "/v1/sandboxes/mine", apiObject{"memory": "128m"}), http.StatusForbidden, api.CodeForbidden)
	apiProblem(t, agent.Do("PATCH", "/v1/sandboxes/mine", apiObject{"pids": 10}, `If-Match: "1"`), http.StatusPreconditionFailed, api.CodeVersionMismatch)
	if limits := usageStats(w, "mine").Limits; limits.MemoryBytes != 64<<20 || limits.Pids == 10 {
		t.Errorf("the limits are %+v", limits)
	}
}

func TestPsTracesProcessesToRunsAndSparesPID1(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithoutCgroups())
	w.MustDraftbox("create", "--name", "procs")
	var run api.Run
	w.CLI("exec", "procs", "--json", "--", "bash", "-c", `(exec -a $'\e[31m) odd' setsid sleep 300 &); (exec -a $'\e[31m' sleep 301 &)`).JSON(&run)
	w.Eventually("both sleep", func() bool {
		list := usageProcesses(w, "procs")
		return len(list) == 2 && list[0].Command[0] == "sleep" && slices.Contains(list[1].Command, "301")
	})
	for _, p := range usageProcesses(w, "procs") {
		if p.Run != run.ID || p.Parent != 1 || p.MemoryBytes == 0 {
			t.Errorf("%+v is not from %s", p, run.ID)
		}
	}
	if text := w.MustDraftbox("ps", "procs"); strings.Contains(text, "\x1b") || !strings.Contains(text, "301") {
		t.Errorf("ps printed %q", text)
	}
	// 2 is one of PID 1's threads.
	for _, pid := range []int{1, 2, 0, -1, 1 << 32, 99999} {
		if err := w.Client().SignalProcess(w.Context(), "procs", pid, "KILL"); !api.IsCode(err, api.CodeNotFound) {
			t.Errorf("signalling %d: %v", pid, err)
		}
	}
	if s := usageStats(w, "procs"); s.Pids != 2 || s.MemoryBytes == 0 {
		t.Errorf("without cgroups: %+v", s)
	}
	wantRefusal(t, w.Draftbox("update", "procs", "--mem", "1g"), 1, "cannot enforce")
}

func TestMountAddsToASandboxThatIsIdle(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a": "a\n"})
		w.Write("../data/in", "data\n")
		out := w.Mkdir("../out")
		w.MustDraftbox("create", "--name", "m")
		w.MustDraftbox("exec", "m", "--", "sh", "-c", "echo kept > a; ln -s /usr link")
		w.MustDraftbox("mount", "m", "--ro", "../data:/mnt/data", "--rw", out+":/workspace/out")
		const use = "cat a /mnt/data/in; echo made > out/f; ! touch /mnt/data/x 2>/dev/null"
		if got := w.MustDraftbox("exec", "m", "--", "sh", "-c", use); got != "kept\ndata\n" || w.Read("../out/f") != "made\n" {
			t.Errorf("the sandbox printed %q", got)
		}

		wantRefusal(t, w.Draftbox("mount", "m", "--ro", "../missing:/mnt/x"), 1, "nothing at")
		wantRefusal(t, w.Draftbox("mount", "m", "--ro", "../data:/workspace/link/x"), 1, "link")
		wantRefusal(t, w.Draftbox("mount", "m"), 1, "needs --ro or --rw")
		w.MustDraftbox("exec", "m", "-d", "--", "sleep", "300")
		wantRefusal(t, w.Draftbox("mount", "m", "--ro", "../data:/mnt/more"), 1, "has processes")
		var s api.Sandbox
		if w.CLI("inspect", "m", "--json").JSON(&s); len(s.Mounts) != 2 || len(usageProcesses(w, "m")) != 1 {
			t.Errorf("a refused mount changed something: %+v", s)
		}
		if got := w.MustDraftbox("diff", "m", "--name-status"); got != "M\ta\nA\tlink\n" {
			t.Errorf("the diff is %q", got)
		}
	})
}

func TestGcKeepsAllThatHoldsWork(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{".gitignore": "*.log\n"})
	for name, script := range map[string]string{
		"clean": "true", "ignored": "touch a.log", "changed": "touch a", "held": "touch .envrc", "committed": "git commit -q --allow-empty -m x",
	} {
		w.MustDraftbox("run", "--keep", "--name", name, "--", "sh", "-c", script)
	}
	w.MustDraftbox("run", "--keep", "--no-project", "--name", "scratch", "--", "touch", "a")
	w.MustDraftbox("create", "--name", "running")
	names := func() string {
		var list []api.Sandbox
		w.CLI("ls", "--json").JSON(&list)
		var all []string
		for _, s := range list {
			all = append(all, s.Name)
		}
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	all := names()
	if young, dry := w.MustDraftbox("gc", "--json"), w.MustDraftbox("gc", "-n", "--older-than", "1ms"); young != "[]\n" ||
		strings.Count(dry, "would be removed") != 2 || names() != all {
		t.Errorf("gc printed %q, and its dry run %q; left are %s", young, dry, names())
	}
	collect := func(request api.Collect) []api.Collected {
		list, err := w.Client().Collect(w.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		return list
	}
	for _, only := range [][]string{{}, {"changed", "absent"}} {
		if list := collect(api.Collect{OlderThan: "1ms", Only: only}); len(list) != min(len(only), 1) || names() != all {
			t.Errorf("gc of only %q gave %+v; left are %s", only, list, names())
		}
	}
	unused := time.Now()
	w.MustDraftbox("start", "clean")
	w.MustDraftbox("stop", "clean")
	w.Eventually("gc counts a start as a use", func() bool {
		age := time.Since(unused).Truncate(time.Millisecond).String()
		list := collect(api.Collect{OlderThan: age, DryRun: true, Only: []string{"clean", "ignored"}})
		return len(list) == 1 && list[0].Name == "ignored"
	})
	if text := w.MustDraftbox("gc", "--older-than", "1ms"); !strings.Contains(text, "kept for 1 unapplied change") ||
		names() != "changed committed held running scratch" {
		t.Errorf("gc printed %q; left are %s", text, names())
	}
	wantRefusal(t, w.Draftbox("gc", "--older-than", "soon"), 1, "older_than")
}
