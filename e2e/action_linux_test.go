package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestActionFileAgreesWithItsScriptsAndItsPage(t *testing.T) {
	t.Parallel()
	action, page := readAction(t), string(egressMust(os.ReadFile("../docs/github-action.md")))
	var passed []string
	for _, step := range action.Runs.Steps {
		script := regexp.MustCompile(`^exec bash "\$GITHUB_ACTION_PATH(/\w+\.sh)"$`).FindStringSubmatch(step.Run)
		if script == nil {
			t.Fatalf("the step %s does more than start a script, so an input could become code: %s", step.ID, step.Run)
		}
		text := string(egressMust(os.ReadFile(actionDir + script[1])))
		var given []string
		for name, expression := range step.Env {
			if input, ok := strings.CutPrefix(strings.Trim(expression, "${ }"), "inputs."); ok {
				wantEqual(t, "the variable of "+input, name, "INPUT_"+strings.ToUpper(strings.ReplaceAll(input, "-", "_")))
				given, passed = append(given, name), append(passed, input)
			}
		}
		read := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`INPUT_\w+`).FindAllString(text, -1))))
		wantEqual(t, "what "+script[1]+" reads", fmt.Sprint(read), fmt.Sprint(slices.Sorted(slices.Values(given))))
	}
	inputs := slices.Sorted(maps.Keys(action.Inputs))
	wantEqual(t, "the inputs that reach a script", fmt.Sprint(slices.Sorted(slices.Values(passed))), fmt.Sprint(inputs))
	for _, name := range slices.AppendSeq(inputs, maps.Keys(action.Outputs)) {
		wantText(t, page, "\n| `"+name+"` |")
	}
}

func actionCases(t *testing.T, cases map[string]func(j actionJob)) {
	t.Parallel()
	for name, scenario := range cases {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t, harness.User)
			w.Repo(map[string]string{"a.txt": "one\n", "sub dir/b.txt": "two\n", ".gitignore": "*.log\n"})
			scenario(newActionJob(t, w))
		})
	}
}

func TestActionRunsAStep(t *testing.T) {
	actionCases(t, map[string]func(actionJob){
		"it passes": func(j actionJob) {
			j.Setenv("TITLE", "a\n'$(b)'")
			end := j.use(actionInputs{
				"run": "cat b.txt ../a.txt\ntouch a.log\nprintf '[%s]' \"$CI\" \"$MODE\" \"$TITLE\" \"$DRAFTBOX_SANDBOX\"\n", "working-directory": "sub dir/",
				"env": "\r\n  MODE=a=b c\r\nTITLE\n", "timeout": " 10m\n", "net": "none", "apply": "True",
			})
			j.ends(end, 0, "two\none\n[true][a=b c][a\n'$(b)'][step]")
			j.gives(end, "0", "false", false)
		},
		"its changes are a patch": func(j actionJob) {
			end := j.use(actionInputs{"run": `echo new >a.txt; printf '\0\1' >binary`})
			j.ends(end, 0)
			wantEqual(j.t, "the checkout", j.Shell("git status --porcelain").Must(), "")
			j.Shell("git apply").Stdin(j.gives(end, "0", "true", true)).Must()
			wantEqual(j.t, "the patched checkout", j.Read("a.txt")+j.Read("binary"), "new\n\x00\x01")
		},
		"they are applied only if it succeeds": func(j actionJob) {
			end := j.use(actionInputs{"run": "echo new >a.txt\n(exit 3) | cat\necho late >a.txt", "apply": "true"})
			j.ends(end, 3)
			wantText(j.t, j.gives(end, "3", "true", true), "+new\n")
			wantEqual(j.t, "the file", j.Read("a.txt"), "one\n")

			end = j.use(actionInputs{"run": "echo new >a.txt", "apply": "true"})
			j.ends(end, 0)
			j.gives(end, "0", "true", false)
			wantEqual(j.t, "the file", j.Read("a.txt"), "new\n")

			end = j.use(actionInputs{"run": "echo hidden >.env", "apply": "true"})
			j.ends(end, 0, "left out .env")
			j.gives(end, "0", "false", false)
		},
		"the project's file is trusted only if it is named": func(j actionJob) {
			j.Write("draftbox.yaml", "env: [MODE=own]\n")
			j.Symlink("draftbox.yaml", "standard")
			for _, profile := range []string{"", "standard"} {
				j.ends(j.use(actionInputs{"run": "true", "profile": profile}), 125, "needs your trust")
			}
			j.ends(j.use(actionInputs{"run": `echo "[$MODE]"`, "profile": "../draftbox.yaml", "working-directory": "sub dir"}), 0, "[own]")
		},
		"it times out": func(j actionJob) {
			end := j.use(actionInputs{"run": "sleep 600", "timeout": "100ms"})
			j.ends(end, 124, "timeout")
			j.gives(end, "124", "false", false)
		},
		"it is cancelled": func(j actionJob) {
			end := j.use(actionInputs{"run": "trap 'exit 0' TERM; echo half >a.txt; echo ready; sleep 600 & wait", "apply": "true"}, func(id string, p *harness.Process) {
				if id == "run" {
					p.Expect("ready")
					p.Signal(syscall.SIGINT)
				}
			})
			if end.code != 130 || j.Read("a.txt") != "one\n" {
				j.t.Errorf("the file is %q after exit code %d and\n%s", j.Read("a.txt"), end.code, end.log)
			}
		},
		"what would ask is refused, whoever watches the runner's own Draftbox": func(j actionJob) {
			gateWatch(j.t, j.World)
			var requests atomic.Int64
			port := egressHTTP(j.t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "request ", requests.Add(1)) })
			// The action has no input that leads a name to this server.
			appScript(j.World, "wrapped/draftbox", `test "$1" != run || { shift; set -- run --add-host a.test:127.0.0.1 --add-host b.test:127.0.0.1 "$@"; }
				exec `+j.Bin+`/draftbox "$@"`)
			j.Setenv("PATH", j.Dir+"/wrapped:"+j.Getenv("PATH"))
			end := j.use(actionInputs{"run": "curl -sS a.test:" + port + "; curl -sS b.test:" + port + " || exit 9", "allow": "c.test,\r\n *.d.test a.test:" + port + "\n"})
			if j.ends(end, 9, "request 1", "b.test:"+port, "nobody is watching"); requests.Load() != 1 {
				j.t.Errorf("the server got %d requests", requests.Load())
			}
			j.ends(j.use(actionInputs{"run": "git push"}), 126, "nobody is watching")

			j.Write("ci.rego", "package draftbox\nask contains \"a file goes\" if { input.kind == \"apply\" }\n")
			j.Write("ci.yaml", "policy: ci.rego\n")
			end = j.use(actionInputs{"run": "rm a.txt", "profile": "ci.yaml", "apply": "true"})
			j.ends(end, 125, "a file goes")
			wantText(j.t, j.gives(end, "125", "true", true), "-one\n")
			wantEqual(j.t, "the file", j.Read("a.txt"), "one\n")
		},
	})
}

func TestActionKeepsTheRunnerApart(t *testing.T) {
	actionCases(t, map[string]func(actionJob){
		"its tokens and files": func(j actionJob) {
			// Each is a way in which actions/checkout has kept its token.
			included := j.Write(j.temp+"/git-credentials.config", "[http]\nextraheader = AUTHORIZATION: basic "+actionToken+"\n")
			j.Shell("git config http.https://example.test/.extraheader 'AUTHORIZATION: basic " + actionToken + "' && git config includeIf.gitdir:$PWD/.git.path " + included).Must()
			j.Write("greedy.yaml", "env: [GITHUB_TOKEN, ACTIONS_RUNTIME_TOKEN, GITHUB_ENV]\n")
			look := "env; git config --list; cat .git/config /proc/[0-9]*/environ " + included + " || true; echo A=b >>" + j.Getenv("GITHUB_ENV") + " || true"
			end := j.use(actionInputs{"run": look, "profile": "./greedy.yaml"})
			if j.ends(end, 0, "DRAFTBOX_SANDBOX=step", "core.bare=false"); strings.Contains(end.log, actionToken) || strings.Contains(end.log, "GITHUB_ENV=") {
				j.t.Errorf("the sandbox saw\n%s", end.log)
			}
			wantEqual(j.t, "GITHUB_ENV", j.Read(j.Getenv("GITHUB_ENV")), "")
			wantText(j.t, j.Shell(look).Must(), actionToken)
		},
		"its commands": func(j actionJob) {
			const loud = `for fd in 1 2; do printf '::error::a\n::stop-commands::b\n::b::\n::%s::\n::::\nc\r::add-mask::d\n##[error]e' "$resume" >&$fd; done`
			j.Setenv("resume", "known")
			end := j.use(actionInputs{"run": loud + "; touch $'\\n::error::f' Makefile; printf 'no end'", "env": "resume"})
			j.ends(end, 0, "::add-mask::d", "no end")
			j.gives(end, "0", "true", true)
			tokens := regexp.MustCompile(`(?m)^::stop-commands::\w{32}$`).FindAllString(end.log, -1)
			if len(slices.Compact(tokens)) != len(j.Runs.Steps) {
				j.t.Errorf("the steps have the tokens %q", tokens)
			}
		},
		"bad inputs run nothing": func(j actionJob) {
			const hostile = "$(touch ran)`touch ran`'\";touch ran\n::warning::a%0A\r##[error]b"
			j.Symlink(j.temp, "out")
			for _, c := range []struct{ input, value, cause string }{
				{"run", " \n", "run is empty"}, {"apply", hostile, "true or false"}, {"env", hostile, "NAME=VALUE"},
				{"env", "A=b\nACTIONS_RUNTIME_TOKEN", "belongs to the runner"}, {"timeout", hostile, "timeout"}, {"allow", "--net=public", "--net=public"},
				{"working-directory", hostile, "not a folder"}, {"working-directory", "..", "leads out"}, {"working-directory", "out", "leads out"},
				{"archive", hostile, "needs sha256"}, {"sha256", hostile, "archive is empty"},
			} {
				inputs := actionInputs{"run": "touch ran", "apply": "true"}
				inputs[c.input] = c.value
				if j.ends(j.use(inputs), 125, c.cause); j.Exists("ran") {
					j.t.Fatalf("something ran with %s: %q", c.input, c.value)
				}
			}
		},
	})
}

// These take only the first step, since the next would load an AppArmor profile for the copy where that is needed.
func TestActionFindsDraftbox(t *testing.T) {
	t.Parallel()
	// The caller has Go's caches.
	w := harness.New(t, harness.Everyone()[0], harness.WithToolchains())
	j := newActionJob(t, w)
	j.Runs.Steps = j.Runs.Steps[:1]
	found := func(inputs actionInputs) (dir, log string) {
		t.Helper()
		end := j.use(inputs)
		j.ends(end, 0)
		return strings.TrimSpace(strings.TrimPrefix(w.Read(w.Getenv("GITHUB_OUTPUT")), "programs=")), end.log
	}

	w.Setenv("PATH", filepath.Dir(w.Symlink(w.Bin+"/draftbox", w.Dir+"/linked/draftbox"))+":"+w.Getenv("PATH"))
	dir, _ := found(nil)
	wantEqual(t, "on PATH", dir, w.Bin)

	sum := strings.Fields(w.Shell("mkdir -p draftbox_1/bin && cp " + w.Bin + "/draftbox draftbox_1/bin && tar -c draftbox_1 | gzip -1 | tee d.tar.gz | sha256sum").Must())[0]
	server := w.ServeTLS(http.FileServer(http.Dir(w.Project)))
	w.Setenv("CURL_CA_BUNDLE", w.Getenv("SSL_CERT_FILE"))
	for _, archive := range []string{"d.tar.gz", server.URL + "/d.tar.gz"} {
		if dir, _ := found(actionInputs{"archive": archive, "sha256": strings.ToUpper(sum) + "\n"}); !strings.HasPrefix(dir, j.temp) {
			t.Errorf("%s gave the programs in %s", archive, dir)
		}
	}
	j.ends(j.use(actionInputs{"archive": "d.tar.gz", "sha256": strings.Repeat("0", 64)}), 125, "checksum is "+sum)
	j.ends(j.use(actionInputs{"archive": "absent", "sha256": sum}), 125, "could not be read")
	j.ends(j.use(actionInputs{"archive": strings.Replace(server.URL, "https", "http", 1), "sha256": sum}), 125, "https URL")

	var folders []string
	for _, dir := range filepath.SplitList(w.Getenv("PATH")) {
		if !w.Exists(filepath.Join(dir, "draftbox")) {
			folders = append(folders, dir)
		}
	}
	w.Setenv("PATH", strings.Join(folders, ":"))
	w.Setenv("GITHUB_ACTION_PATH", egressMust(filepath.Abs(actionDir)))
	w.Setenv("GOOS", "windows")
	w.Setenv("GOPROXY", "off")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		w.Setenv(name, strings.TrimSpace(outputAtRoot(t, nil, "go", "env", name)))
	}
	dir, first := found(nil)
	wantEqual(t, "what was built", w.Host("ls", dir).Must(), "draftbox\ndraftbox-guest\ndraftboxd\n")
	if again, log := found(nil); again != dir || !strings.Contains(first, "Building") || strings.Contains(log, "Building") {
		t.Errorf("a second step has %s after\n%s", again, log)
	}
}
