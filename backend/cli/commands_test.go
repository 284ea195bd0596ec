//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestMistakesAreRefusedWithAHint(t *testing.T) {
	w := newWorld(t).serve()
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"rnu --rm true", 1, "`draftbox run`"},
		{"list", 1, "`draftbox ls`"},
		{"profile frob", 1, `unknown command "frob"`},
		{"help frob", 1, `unknown command "frob"`},
		{"completion bsh", 1, "`bash`"},
		{"run --memory 1g true", 125, "`--mem`"},
		{"run --rm --keep true", 125, "--rm and --keep exclude"},
		{"run -t -T true", 125, "exclude"},
		{"run --no-net --net public true", 125, "exclude"},
		{"run --project . --no-project true", 125, "exclude"},
		{"run --project nowhere true", 125, "nowhere"},
		{"run --pids 0 true", 125, "at least 1"},
		{"run --pids many true", 125, "--pids"},
		{"run --mem= true", 125, "--mem is empty"},
		{"run --mount data true", 125, "HOST:GUEST"},
		{"secret set KEY made-up-value", 1, "a value is never an argument"},
		{"apply box -p --take draft", 1, "exclude"},
		{"apply box --take both", 1, "draft or project"},
		{"apply box --review new", 1, "needs the id"},
		{"image import x.tar", 1, "needs a name for the image too"},
		{"exec -- true", 125, "needs the name"},
		{"exec box --timeot 1s true", 125, "`--timeout`"},
		{"attach a b", 125, `unexpected argument "b"`},
		{"discard box ", 1, "is empty"},
		{"diff box --stat --name-status", 1, "exclude"},
		{"kill box", 1, "`draftbox runs box` lists its runs, and `draftbox stop box`"},
		{"create one --name two", 1, "takes one name"},
		{"create -- make", 1, "`draftbox exec` runs"},
		{"run -it sh", 125, "leave out -i"},
		{"run -v a:/b true", 125, "`--mount HOST:GUEST"},
		{"exec box -v a:/b true", 125, "`draftbox mount NAME"},
		{"run -p 80:80 true", 125, "`draftbox port NAME"},
		{"allow box example.com", 1, "`net:egress:example.com:443`"},
		{"allow example.com:8443", 1, "`net:egress:example.com:8443`"},
		{"allow box http://example.com/a", 1, "`net:egress:example.com:80`"},
		{"allow localhost:5432", 1, "`net:host:5432`"},
		{"allow cmd:git push", 1, "Quote one"},
		{"machine add m --ssh h --kube c", 1, "--ssh and --kube exclude"},
		{"machine add m --ssh h --privileged", 1, "--privileged is only for a machine that is added with --kube"},
		{"machine add m --dir d", 1, "--ssh HOST"},
		{"machine add m --ssh h --mem 1g", 1, "not for an SSH host"},
		{"machine add m --ssh h --ssh-config ~other/c", 1, "only ~/ is expanded"},
		{"machine add m --kube c --per-pod 0", 1, "at least 1"},
		{"machine add m --kube c --volume persist", 1, "`--volume persistent`"},
		{"machine add m --kube c --node-selector gpu", 1, "not K=V"},
		{"machine add m --kube c --node-selector a=1 --node-selector a=2", 1, "two values"},
		{"token create --role agnet", 1, "`--role agent`"},
	} {
		p := w.command(strings.Split(c.line, " ")...).start().exits(c.code)
		contains(t, p.stderr.String(), "draftbox: ", c.says, "\nhint: ")
		equal(t, c.line+": lines", strings.Count(p.stderr.String(), "\n"), 2)
		equal(t, c.line+": stdout", p.stdout.String(), "")
	}
	equal(t, "requests", w.asked(), "")
}

func TestWithoutAManager(t *testing.T) {
	w := newWorld(t)
	for line, want := range map[string]string{
		"version": "draftbox dev\n", "--version": "draftbox dev\n", "shutdown": "", "completion bash": "draftbox",
		"__complete rm ": ":4", "--help": "apply", "exec box --help": "--detach", "help token create": "--role", "serve -h": "--port",
	} {
		contains(t, w.command(strings.Split(line, " ")...).start().exits(0).stdout.String(), want)
	}
	contains(t, w.command("doctor").start().exits(1).stdout.String(), "fail  manager  draftboxd is not beside", "hint: ")
	left, err := os.ReadDir(w.home)
	must(t, err)
	equal(t, "files in the home", len(left), 0)
}

func TestEachCommandIsListedUnderItsName(t *testing.T) {
	for _, e := range commands() {
		equal(t, "name", e.build().Name(), e.name)
	}
}

func TestCreateSendsTheOptions(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/sandboxes", api.Sandbox{Name: "box"})
	p := w.command(strings.Fields("create --env A=1,2 --env MINE --mount ~/d:/d --mount ../o:/o:rw --profile job.YML --workdir x --no-net --mem 1g")...)
	equal(t, "stdout", p.start().exits(0).stdout.String(), "box\n")
	r := sent[api.CreateSandbox](w, "/v1/sandboxes")
	equal(t, "request", fmt.Sprintln(r.Project, r.Workdir, r.Profile, r.Env, r.Mounts, r.Net, r.Memory),
		fmt.Sprintf("%[1]s src/x %[1]s/src/job.YML [A=1,2 MINE] [%[2]s/d:/d %[1]s/o:/o:rw] none 1g\n", w.project, w.home))
	contains(t, fmt.Sprint(r.HostEnv), "MINE=a,b")
}

func TestExecLeavesTheCommandAlone(t *testing.T) {
	w := newWorld(t).serve()
	for line, want := range map[string]string{
		"exec box -d -- ls -d":             "ls -d",
		"exec -d box -- -x -- y":           "-x -- y",
		"exec -d box ls --help -- \xff  z": "ls --help -- \xff  z",
	} {
		equal(t, "stdout", w.command(strings.Split(line, " ")...).start().exits(0).stdout.String(), "run_1\n")
		equal(t, line, strings.Join(api.Strings(sent[api.CreateRun](w, "/v1/sandboxes/box/runs").Command), " "), want)
	}
	w.command(strings.Fields("exec --env MINE box -d --env UNSET --env B= true")...).start().exits(0)
	r := sent[api.CreateRun](w, "/v1/sandboxes/box/runs")
	equal(t, "request", fmt.Sprintln(r.Env, r.CallerDir, r.Stdin, r.Attach, r.TTY), "[MINE=a,b B=] "+w.project+"/src true false false\n")
}

func TestRmGoesOnPastFailures(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("DELETE /v1/sandboxes/gone", api.Errorf(api.CodeNotFound, "no such\x1b sandbox"))
	w.answer("DELETE /v1/sandboxes/box", nil)
	equal(t, "stderr", w.command("rm", "gone", "box").start().exits(1).stderr.String(), "draftbox: no such\\x1b sandbox\n")
	equal(t, "requests", w.asked(), "GET /v1/sandboxes/gone/snapshots, DELETE /v1/sandboxes/gone, GET /v1/sandboxes/box/snapshots, DELETE /v1/sandboxes/box")
	w.command("rm", "-f", "gone").start().exits(0)
}

func TestApplyTellsWhatItLeftOut(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/sandboxes/box", api.Sandbox{Project: api.Text(w.project)})
	w.answer("POST /v1/sandboxes/box/apply", api.ApplyResult{
		Applied: []api.Change{{Path: "src/a", Status: api.Added}},
		Held:    []api.Held{{Path: ".env", Reason: "it is hidden"}}, Summary: api.Summary{Held: 3, Ignored: 1},
	})
	p := w.command("apply", "box", "a", "../.env").start().exits(0)
	equal(t, "paths", fmt.Sprint(sent[api.Selection](w, "/v1/sandboxes/box/apply").Paths), "[src/a .env]")
	equal(t, "stdout", p.stdout.String(), "A\tsrc/a\n")
	equal(t, "stderr", p.stderr.String(),
		"draftbox: applied 1 change\ndraftbox: left out .env: it is hidden\ndraftbox: left out 2 more paths\ndraftbox: left out 1 git-ignored file\n")
}

func TestAgentTokenGetsTheCurrentProject(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/tokens", api.Token{Secret: "made-up"})
	p := w.command("token", "create", "--role", "agent").start().exits(0)
	equal(t, "stdout", p.stdout.String(), "made-up\n")
	contains(t, p.stderr.String(), w.project)
	equal(t, "projects", fmt.Sprint(sent[api.CreateToken](w, "/v1/tokens").Projects), "["+w.project+"]")
}

func TestCompletionOffersSandboxes(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/sandboxes", []api.Sandbox{{Name: "box"}, {Name: "bin", State: api.Stopped}, {Name: "other"}})
	equal(t, "names", w.command("__complete", "rm", "box", "b").start().exits(0).stdout.String(), "bin\tstopped\n:4\n")
}

func TestShutdownWaitsForTheSocketToClose(t *testing.T) {
	w := newWorld(t).serve()
	w.mux.HandleFunc("POST /v1/shutdown", func(http.ResponseWriter, *http.Request) {
		go func() { _ = w.server.Shutdown(w.ctx) }()
	})
	w.command("shutdown").start().exits(0)
	equal(t, "requests", w.asked(), "POST /v1/shutdown")
	contains(t, w.command("ls").start().exits(1).stderr.String(), "draftboxd is not beside")
}
