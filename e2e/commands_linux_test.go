package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// commandsPrint runs a command line, split at spaces, that must succeed and print want.
func commandsPrint(t *testing.T, w *harness.World, line, want string) {
	t.Helper()
	if r := w.Draftbox(strings.Fields(line)...); r.Code != 0 || !strings.Contains(r.Stdout, want) {
		t.Errorf("draftbox %s: want %q, got %s", line, want, r)
	}
}

// commandsShape checks that a command prints an object with the keys, or with list a list of them.
func commandsShape(t *testing.T, w *harness.World, line string, list bool, keys ...string) map[string]any {
	t.Helper()
	objects := make([]map[string]any, 1)
	if command := w.CLI(strings.Fields(line)...); list {
		command.JSON(&objects)
	} else {
		command.JSON(&objects[0])
	}
	if len(objects) == 0 {
		t.Fatalf("draftbox %s lists nothing", line)
	}
	for _, key := range keys {
		if slices.ContainsFunc(objects, func(object map[string]any) bool { return object[key] == nil }) {
			t.Errorf("draftbox %s lacks %q: %v", line, key, objects)
		}
	}
	return objects[0]
}

func TestCommandsEachOnce(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		commandsPrint(t, w, "version", api.Version)
		commandsPrint(t, w, "completion bash", "draftbox")
		commandsPrint(t, w, "--help", "apply")
		if w.Exists(w.Paths().Socket()) {
			t.Error("the manager was started for nothing")
		}
		for _, step := range [][2]string{
			{"ls --json", "[]"}, {"token ls --json", "[]"}, {"endpoint", "http://127.0.0.1:"}, {"doctor", "ok"},
			{"run -- cat a.txt", "one\n"}, {"create --name work --disk 64m", "work\n"}, {"ls", "running"}, {"inspect work", w.Project},
			{"exec work -- cp a.txt b.txt", ""}, {"exec work -- cp a.txt c.txt", ""},
			{"diff work", "+one\n"}, {"diff work --stat", "b.txt"}, {"diff work --name-status", "A\tb.txt\nA\tc.txt\n"},
			{"stop work", ""}, {"stop work", ""}, {"ls", "stopped"}, {"start work", ""}, {"start work", ""},
			{"profile ls", "strict"}, {"profile show permissive", "public"}, {"profile check go-dev", "ok"},
		} {
			commandsPrint(t, w, step[0], step[1])
		}
		commandsShape(t, w, "ls --json", true, "name", "state")
		commandsShape(t, w, "doctor --json", true, "name", "status")
		commandsShape(t, w, "runs work --json", true, "id", "state")
		commandsShape(t, w, "profile ls --json", true, "name")
		commandsShape(t, w, "profile show --json", false, "name", "limits")
		commandsShape(t, w, "diff work --json", false, "changes")
		commandsShape(t, w, "version --json", false, "version")
		if limits := commandsShape(t, w, "inspect work --json", false, "limits")["limits"].(map[string]any); limits["disk_bytes"] != float64(64<<20) {
			t.Errorf("the limits are %v", limits)
		}
		ran := commandsShape(t, w, "exec work --json -- echo hi", false, "exit_code", "reason", "stdout", "stderr")
		commandsPrint(t, w, "logs "+ran["id"].(string), "hi\n")
		if r := w.CLI("shell", "work").Stdin("cat c.txt; exit 4\n").Run(); r.Code != 4 || r.Stdout != "one\n" {
			t.Errorf("shell: %s", r)
		}

		id := strings.TrimSpace(w.MustDraftbox("exec", "work", "-d", "--", "sh", "-c", "echo up; exec sleep 1000"))
		attached := w.CLI("attach", id).Start()
		attached.Expect("up")
		w.MustDraftbox("kill", id)
		if r := attached.Wait(); r.Code != 128+15 {
			t.Errorf("attach: %s", r)
		}
		wantRefusal(t, w.Draftbox("rm", "work"), 1, "unapplied")
		token := commandsShape(t, w, "token create --role viewer --name board --json", false, "id", "token")
		for _, step := range [][2]string{
			{"discard work c.txt", "c.txt"}, {"apply work", "b.txt"}, {"rm work", ""}, {"rm -f work", ""}, {"ls --json", "[]"},
			{"token ls", "board"}, {"token rm " + token["id"].(string), ""}, {"shutdown", ""}, {"shutdown", ""},
		} {
			commandsPrint(t, w, step[0], step[1])
		}
		if !w.Exists("b.txt") || w.Exists("c.txt") {
			t.Error("the project did not get exactly what was applied")
		}
	})
}

func TestCommandsFindTheProject(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"sub/deep/a.txt": "one\n"})
	plain, deep := w.Mkdir("../plain folder"), w.Path("sub/deep")
	w.Host("git", "init", "-q").In(w.Home).Must()
	for _, test := range []struct{ from, flags, project, start string }{
		{deep, "", w.Project, deep},
		{w.Symlink(deep, "../shortcut"), "", w.Project, deep},
		{plain, "", plain, plain},
		{deep, "--project ..", w.Path("sub"), deep},
		{plain, "--project ~/project", w.Project, w.Project},
		{deep, "--workdir ..", w.Project, w.Path("sub")},
		{w.Home, "--no-project", "", "/workspace"},
	} {
		var sandbox api.Sandbox
		w.CLI(strings.Fields("create --json " + test.flags)...).In(test.from).JSON(&sandbox)
		start := w.CLI(strings.Fields("run " + test.flags + " -- pwd")...).In(test.from).Must()
		if string(sandbox.Project) != test.project || start != test.start+"\n" {
			t.Errorf("%+v: the project is %q, and commands start in %q", test, sandbox.Project, start)
		}
	}
	for dir, cause := range map[string]string{w.Home: "home folder", w.Dir: "home folder", "/": "root folder", w.State: "own folder"} {
		wantRefusal(t, w.CLI("run", "--", "true").In(dir).Run(), 125, cause)
		wantRefusal(t, w.Draftbox("create", "--project", dir), 1, cause)
		wantRefusal(t, w.CLI("init").In(dir).Run(), 1, cause)
	}
}

func TestCommandsTrust(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"secret.txt": "hidden\n"})
	wantRefusal(t, w.Draftbox("trust"), 1, "draftbox init")
	w.MustDraftbox("init")
	commandsPrint(t, w, "run -- cat secret.txt", "hidden")

	const narrowing = "\ufeffdisk: 64m\r\nnet: none\r\nhide: [secret.txt]\r\n"
	w.Write("draftbox.yaml", narrowing)
	if w.MustDraftbox("init"); w.Read("draftbox.yaml") != narrowing {
		t.Error("init replaced the file")
	}
	for _, flags := range []string{"", "--profile dev"} {
		commandsPrint(t, w, "create --json "+flags, "67108864")
		commandsPrint(t, w, "run "+flags+" -- test ! -e secret.txt", "")
	}

	w.Write("base.yaml", "extends: go-dev\nenv: [FROM=base]\n")
	w.Write("draftbox.yaml", "extends: ./base.yaml\nenv: {ALSO: own}\n")
	untrusted := func() {
		t.Helper()
		wantRefusal(t, w.Draftbox("run", "--", "true"), 125, "draftbox trust")
	}
	for _, file := range []string{"draftbox.yaml", "base.yaml"} {
		untrusted()
		w.MustDraftbox("trust")
		commandsPrint(t, w, "run -- printenv FROM ALSO", "base\nown\n")
		commandsPrint(t, w, "profile show", "go test")
		w.Write(file, w.Read(file)+"# edited\n")
	}
	untrusted()
	commandsPrint(t, w, "run --no-project --profile ./draftbox.yaml -- printenv FROM", "base")
	w.MustDraftbox("trust")
	w.MustDraftbox("shutdown")
	commandsPrint(t, w, "run -- printenv ALSO", "own")
	w.MustDraftbox("trust", "--revoke")
	untrusted()

	w.Write("draftbox.yaml", "hide: [unclosed\n")
	wantRefusal(t, w.Draftbox("run", "--profile", "strict", "--", "true"), 125, "draftbox.yaml:")
	wantRefusal(t, w.Draftbox("trust"), 1, "draftbox.yaml:")
}

func TestCommandsProfileFiles(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Copy("../backend/guard/profile/testdata", w.Project)
	w.Write("src/main.py", "open('/workspace/out/report', 'w').write('done')\n")
	w.Mkdir("out")
	commandsPrint(t, w, "run --profile report-job.yaml", "")
	if got := w.Read("out/report"); got != "done" {
		t.Errorf("the job wrote %q", got)
	}
	commandsPrint(t, w, "profile check locked.yaml", "ok")
	wantRefusal(t, w.Draftbox("run", "--profile", "locked.yaml", "--", "git", "push"), 126, "blocked the command git push")

	w.Write(filepath.Join(w.Paths().Profiles(), "mine.yaml"), "extends: strict\nenv: [MINE=yes]\n")
	commandsPrint(t, w, "profile ls", "mine")
	commandsPrint(t, w, "profile show mine", "read-only")
	commandsPrint(t, w, "run --profile mine -- printenv MINE", "yes")
}

func TestCommandsBadInputLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{
			"key.yaml": "name: x\nmemroy: 1g\n", "unit.yaml": "mem: 256\n", "loop.yaml": "extends: ./loop.yaml\n", "caps.yaml": "caps: [SYS_ADMIN]\n",
			"filter.yaml": "seccomp: ./filter.json\n", "filter.json": `{"defaultAction": "NONSENSE"}`,
		})
		w.MustDraftbox("create", "--name", "work")
		traces := func() (all []string) {
			folders, err := os.ReadDir(filepath.Join(w.Paths().Guest(), "sandboxes"))
			if err != nil {
				t.Fatal(err)
			}
			for _, folder := range folders {
				all = append(all, folder.Name())
			}
			return slices.Concat(all, w.Cgroups(), []string{w.MustDraftbox("ls", "--json"), w.Host("git", "status", "--porcelain").Must()})
		}
		before := traces()
		for flags, cause := range map[string]string{
			"--bogus": "--bogus", "--mem lots": "lots", "--mem 256": "unit", "--mem 1k": "mem", "--mem=": "--mem", "--cpu 0": "cpu",
			"--cpu NaN": "cpu", "--pids 0": "pids", "--pids many": "pids", "--disk -1g": "disk", "--timeout soon": "timeout", "--ttl -1h": "ttl",
			"--name a/b": "name", "--name work": "already", "--env =x": "variable", "--net wide": "wide", "--net public --no-net": "exclude",
			"--mount nocolon": "HOST:GUEST", "--mount missing:/mnt/x": "missing", "--mount .:relative": "relative", "--mount .:/mnt/x:rx": "rx",
			"--mount .:/proc": "/proc", "--project missing": "missing", "--project . --no-project": "exclude", "--driver docker": "docker",
			"--machine far": "far", "--image no:such:name": "no:such:name", "--profile stict": "strict", "--profile missing.yaml": "missing.yaml",
			"--profile key.yaml": "key.yaml:2", "--profile unit.yaml": "256m", "--profile loop.yaml": "loop.yaml",
			"--profile caps.yaml": "caps", "--profile filter.yaml": "NONSENSE",
		} {
			t.Run(flags, func(t *testing.T) {
				wantRefusal(t, w.For(t).Draftbox(strings.Fields("run "+flags+" -- true")...), 125, cause)
				wantRefusal(t, w.For(t).Draftbox(strings.Fields("create "+flags)...), 1, cause)
			})
		}
		for code, lines := range map[int]map[string]string{
			125: {
				"run": "command", "run --rm --keep -- true": "exclude", "run --workdir missing -- true": "missing", "exec": "sandbox",
				"exec none -- true": "none", "exec work --timeout x -- true": "timeout", "shell none": "none", "attach run_none": "run_none",
			},
			1: {
				"lss": "ls", "ls extra": "extra", "inspect none": "none", "inspect ..": "..", "inspect a/b": "a/b", "stop none": "none", "start none": "none",
				"rm none": "none", "diff none": "none", "diff work ../x": "outside", "apply none": "none", "discard none": "none", "logs none": "none",
				"kill none": "none", "token create": "--role", "token create --role agnet": "agent", "token create --role owner --project .": "owner",
				"token create --role agent --ttl x": "ttl", "token create --role agent --profile none": "none", "token rm none": "none",
				"profile check key.yaml": `did you mean "mem`, "profile show none": "none", "completion tcsh": "tcsh", "serve --port 70000": "port", "serve 80": "80",
			},
		} {
			for line, cause := range lines {
				t.Run(line, func(t *testing.T) { wantRefusal(t, w.For(t).Draftbox(strings.Fields(line)...), code, cause) })
			}
		}
		// Tearing down goes on after the reply.
		var after []string
		defer func() {
			if !slices.Equal(before, after) {
				t.Errorf("before: %q\nafter: %q", before, after)
			}
		}()
		w.Eventually("nothing is left", func() bool { after = traces(); return slices.Equal(before, after) })
	})
}
