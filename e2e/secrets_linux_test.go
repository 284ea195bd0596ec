package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// The values have no known shape, so only their being known can mask them.
const (
	secretsFile = "plum-orchard-7-quiet-lantern"
	secretsEnv  = "heron-marble-4-winter-kettle"
	secretsKept = "sk-ant-api03-walnut-ferry"
)

func secretsSet(w *harness.World, value string, args ...string) {
	w.CLI(append([]string{"secret", "set"}, args...)...).Stdin(value).Must()
}

func secretsNowhere(t *testing.T, w *harness.World, words ...string) {
	t.Helper()
	for _, word := range words {
		if files := w.Holding(word); files != "" {
			t.Errorf("%q rests in %s", word, files)
		}
	}
}

func TestSecretsAreHandedOverAndRevoked(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		secretsSet(w, "\ufeff"+secretsFile+"\r\n", "ON_FILE")
		secretsSet(w, secretsEnv+"\n", "IN_ENV")
		w.MustDraftbox("create", "--name", "work", "--secret", "ON_FILE:file", "--secret", " IN_ENV:Env", "--env", "IN_ENV=plain")
		wantEqual(t, "the values", shIn(w, "work", `sha256sum < /run/secrets/ON_FILE; printf %s "$IN_ENV" | sha256sum
			stat -c %a /run/secrets/ON_FILE; stat -fc %T /run/secrets; rm -f /run/secrets/ON_FILE 2>&- || echo read-only; cat /run/secrets/ON_FILE; echo " $IN_ENV"`).Must(),
			sumLine(secretsFile)+sumLine(secretsEnv)+"400\ntmpfs\nread-only\n[masked] [masked]\n")
		w.MustDraftbox("snap", "create", "work", "with")

		// One run sees both changes, so no start of another can have made them.
		watcher := w.CLI("exec", "work", "--", "sh", "-c", `exec 3< /run/secrets/ON_FILE; echo ready; read x; sha256sum < /run/secrets/ON_FILE; cat <&3; echo
			exec 3< /run/secrets/ON_FILE; echo open; read x; ls /run/secrets; wc -c <&3; echo "$IN_ENV"`).Start()
		watcher.Expect("ready\n")
		secretsSet(w, "second-"+secretsFile, "ON_FILE")
		watcher.Send("\n")
		watcher.Expect("open\n")
		w.MustDraftbox("secret", "rm", "ON_FILE", "IN_ENV")
		watcher.Send("\n")
		wantEqual(t, "a run across the changes", watcher.Wait().Stdout, "ready\n"+sumLine("second-"+secretsFile)+"[masked]\nopen\n0\n[masked]\n")
		if got := w.Draftbox("exec", "work", "--", "printenv", "IN_ENV"); got.Code != 1 || !strings.Contains(got.Stderr, "IN_ENV has expired or was removed") {
			t.Errorf("a later run: %s", got)
		}
		secretsNowhere(t, w, secretsFile, secretsEnv)
	})
}

func TestSecretsShowToNoReader(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n"})
	w.MustDraftbox("secret", "set", "IN_ENV", "--", "cat", w.Write("../value", secretsEnv+"\n"))
	denying := w.Write("../denying.yaml", "secrets: [IN_ENV:env]\ncommands: {deny: [uname]}\n")
	w.MustDraftbox("create", "--name", "work", "--profile", denying)

	const halves = `printf 'a %.14s' "$IN_ENV"; sleep 1; echo "${IN_ENV#??????????????} b"`
	onPipe, onTerminal := w.CLI("exec", "work", "--", "sh", "-c", halves).Start(), w.CLI("exec", "work", "-t", "--", "sh", "-c", halves).StartPTY()
	id := strings.TrimSpace(w.MustDraftbox("exec", "work", "-d", "--", "sh", "-c", halves))
	wantEqual(t, "a follower", w.MustDraftbox("logs", "--follow", id), "a [masked] b\n")
	wantEqual(t, "the owner's pipe", onPipe.Wait().Stdout, "a [masked] b\n")
	if got := onTerminal.Wait().Stdout; !strings.Contains(got, "a [masked] b\r\n") {
		t.Errorf("a terminal shows %q", got)
	}
	wantEqual(t, "the log", w.MustDraftbox("logs", id), "a [masked] b\n")
	for _, role := range []string{"owner", "viewer"} {
		wantEqual(t, role, fmt.Sprint(apiWant(t, w.HTTP(w.Token(role)).Do("GET", "/v1/runs/"+id+"/output", nil), 200)["stdout"]), "a [masked] b\n")
	}

	// Nor does a command line bring it into a record.
	if got := w.Draftbox("exec", "work", "--", "sh", "-c", `X=uname; $X "--$IN_ENV"`); got.Code == 0 || !strings.Contains(got.Stderr, "[masked]") {
		t.Errorf("a denied command: %s", got)
	}
	w.MustDraftbox("exec", "work", "-d", "--", "sh", "-c", `exec sh -c 'sleep 1000; :' "$IN_ENV"`)
	w.Eventually("ps shows the mask", func() bool { return strings.Contains(w.MustDraftbox("ps", "work"), "[masked]") })
	shown := w.MustDraftbox("inspect", "work", "--json") + w.MustDraftbox("secret", "ls", "--json") + w.MustDraftbox("secret", "ls") + w.MustDraftbox("audit", "export")
	for _, want := range []string{`"env"`, api.EventSecretSet, "secret.used", "cat "} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "heron") {
			t.Errorf("want %s and no value in %s", want, shown)
		}
	}

	// The guest ends a secret by itself.
	secretsSet(w, secretsFile, "BRIEF", "--ttl", "1h")
	w.MustDraftbox("create", "--name", "brief", "--secret", "BRIEF:file")
	w.MustDraftbox("exec", "brief", "-d", "--", "sh", "-c", `while [ -e /run/secrets/BRIEF ]; do sleep 0.1; done; echo "seen $((6*7)) times" > gone`)
	secretsSet(w, secretsFile, "BRIEF", "--ttl", "2s")
	w.Kill(w.ManagerPID())
	w.Eventually("the file goes with no manager", func() bool { return w.Holding("seen 42 times") != "" })
	wantRefusal(t, w.Draftbox("run", "--secret", "BRIEF:file", "--", "true"), 125, "has expired")
	w.Eventually("the expiry is audited", func() bool { return strings.Contains(w.MustDraftbox("audit"), api.EventSecretExpired) })
	secretsNowhere(t, w, secretsEnv[:14], secretsEnv[14:], secretsFile)
}

func TestSecretsStayWithTheOwner(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n"})
	typing := w.CLI("secret", "set", "KEY", "--host", "api.example.test").StartPTY()
	typing.Expect("(not shown): ")
	typing.Send(secretsKept + "x\x7f\r")
	if got := typing.Wait(); got.Code != 0 || strings.Contains(got.Stdout, "walnut") {
		t.Fatalf("the prompt: %s", got)
	}
	secretsSet(w, secretsEnv, "HOSTLESS")
	wantRefusal(t, w.Draftbox("create", "--secret", "HOSTLESS"), 1, "--host HOST")
	wantRefusal(t, w.Draftbox("create", "--secret", "ABSENT:env"), 1, "draftbox secret set ABSENT")
	wantRefusal(t, w.Draftbox("create", "--secret", "KEY:disk"), 1, "neither file nor env")
	wantRefusal(t, w.Draftbox("secret", "set", "EMPTY"), 1, "is empty")

	w.CLI("create", "--name", "work", "--secret", "KEY", "--env", "KEY").Env("KEY=" + secretsKept).Must()
	w.MustDraftbox("fork", "work", "copy")
	w.MustDraftbox("snap", "create", "work", "ready")
	w.MustDraftbox("create", "--name", "bare", "--template", "work@ready")
	one, two := shIn(w, "work", "echo $KEY").Must(), shIn(w, "copy", "echo $KEY").Must()
	if !strings.HasPrefix(one, "sk-ant-api03-draftbox") || !strings.HasPrefix(two, "sk-ant-api03-draftbox") || one == two {
		t.Errorf("the placeholders are %q and %q", one, two)
	}
	wantEqual(t, "a run's own variable", w.CLI("exec", "--env", "KEY", "work", "--", "printenv", "KEY").Env("KEY="+secretsKept).Must(), one)
	wantEqual(t, "a template's copy", shIn(w, "bare", "echo $KEY").Must(), "\n")
	owner := w.HTTP(w.Token("owner"))
	ask := func() any {
		return apiWant(t, owner.Do("POST", "/v1/sandboxes/work/approvals", apiObject{"kind": "connection", "action": "api.example.test:443"}), 201)["state"]
	}
	wantEqual(t, "its host", fmt.Sprint(ask()), api.ApprovalApproved)

	// An agent gets one only through its ceiling.
	w.Write(filepath.Join(w.Paths().Profiles(), "keyed.yaml"), "secrets: [KEY]")
	agent, keyed := w.HTTP(w.Token("agent")), w.HTTP(w.Token("agent", "--profile", "keyed"))
	apiProblem(t, keyed.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "secrets": []string{"KEY:env"}}), 403, api.CodeForbidden)
	apiWant(t, keyed.Do("POST", "/v1/sandboxes", apiObject{"name": "granted", "project": w.Project, "profile": "keyed"}), 201)
	w.Write(filepath.Join(w.Paths().Profiles(), "keyed.yaml"), "")
	apiProblem(t, keyed.Do("POST", "/v1/sandboxes/granted/fork", nil), 403, api.CodeForbidden)
	w.Write("draftbox.yaml", "secrets: [KEY:env]\n")
	wantRefusal(t, w.Draftbox("run", "--", "true"), 125, "secrets needs your trust")
	w.MustDraftbox("trust")
	apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project}), 403, api.CodeForbidden)

	const passphrase = "otter granite violin"
	wantChecks(t, w, api.Check{Name: "secrets", Status: api.CheckWarn, Message: "owner-only key file"})
	w.CLI("secret", "key", "passphrase").Stdin(passphrase + "\n").Must()
	w.Kill(w.ManagerPID())
	wantEqual(t, "the key", w.MustDraftbox("secret", "key"), "passphrase (locked)\n")
	wantRefusal(t, w.Draftbox("run", "--", "true"), 125, "draftbox secret unlock")
	wantRefusal(t, w.CLI("secret", "unlock").Stdin("other words").Run(), 1, "is wrong")
	given := api.PassphraseVar + "=" + passphrase
	wantEqual(t, "unlocked by the variable", w.CLI("run", "--", "sh", "-c", `printf %s "$KEY" | sha256sum; ! env | grep otter`).Env(given).Must(), sumLine(secretsKept))
	wantRefusal(t, w.CLI("run", "--env", api.PassphraseVar, "--", "true").Env(given).Run(), 125, "no sandbox gets it")
	w.Kill(w.ManagerPID())
	w.CLI("secret", "set", "PRINTED", "--", "sh", "-c", "echo found:$"+api.PassphraseVar).Env(given).Must()
	wantEqual(t, "a command's environment", w.MustDraftbox("run", "--secret", "PRINTED:env", "--", "sh", "-c", `printf %s "$PRINTED" | sha256sum`), sumLine("found:"))
	wantChecks(t, w, api.Check{Name: "secrets", Status: api.CheckOK, Message: "passphrase"})

	w.MustDraftbox("secret", "rm", "KEY")
	wantEqual(t, "its host afterwards", fmt.Sprint(ask()), api.ApprovalMissed)
	secretsNowhere(t, w, secretsKept, secretsEnv, passphrase)
}
