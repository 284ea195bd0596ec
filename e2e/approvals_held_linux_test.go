package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// approvalServer returns the port of a server on loopback, and the flags that give it some names.
func approvalServer(t *testing.T, names ...string) (port string, flags []string) {
	for _, name := range names {
		flags = append(flags, "--add-host", name+":127.0.0.1")
	}
	return egressHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served;") }), flags
}

func TestApprovalOfConnections(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		port, flags := approvalServer(t, "a.test", "b.test")
		w.MustDraftbox(append([]string{"create", "--name", "work"}, flags...)...)
		script := func(text string) *harness.Command {
			return w.CLI("exec", "work", "--", "sh", "-c", strings.ReplaceAll(text, "PORT", port))
		}
		const twice = "curl -sS a.test:PORT; curl -sS a.test:PORT"

		// An agent's or a viewer's stream is no watching.
		apiDial(t, w, w.HTTP(w.Token("viewer")), "/v1/events")
		approvalResult(t, script(twice).Run(), -1, "nobody is watching", "draftbox allow work net:egress:a.test:"+port)
		missed := approvalList(w, "--missed")
		if len(missed) != 1 || missed[0].Count != 2 || len(approvalList(w)) != 0 {
			t.Fatalf("%+v", missed)
		}
		w.MustDraftbox("approve", missed[0].ID)
		approvalResult(t, script(twice).Run(), 0, "served;served;")

		// The sandbox of a `run` has gone by the time that its line is typed.
		once := append(append([]string{"run"}, flags...), "--", "curl", "-sS", "b.test:"+port)
		approvalResult(t, w.Draftbox(once...), -1, "draftbox allow net:egress:b.test:"+port)
		w.MustDraftbox("approve", approvalList(w, "--missed")[0].ID, "--scope", "project")
		approvalResult(t, w.Draftbox(once...), 0, "served;")

		watcher := approvalWatcher(w, "work")
		held := script(twice).Start()
		w.MustDraftbox("approve", approvalNext(t, watcher, "a.test").ID)
		approvalResult(t, held.Wait(), 0, "served;served;")
		held = script(twice).Start()
		w.MustDraftbox("deny", approvalNext(t, watcher, "a.test").ID, "--reason", "use the mirror")
		approvalResult(t, held.Wait(), -1, "use the mirror")

		held = script(twice).Start()
		approvalNext(t, watcher, "a.test")
		held.Signal(syscall.SIGKILL)
		held.Wait()
		w.Eventually("a question without askers is missed", func() bool { return len(approvalList(w, "--missed")) == 1 })
		held = script(twice).Start()
		approvalNext(t, watcher, "a.test")
		w.MustDraftbox("allow", "work", "net:egress:a.test:*")
		approvalResult(t, held.Wait(), 0, "served;served;")

		w.MustDraftbox("rm", "-f", "work")
		approvalResult(t, watcher.Wait(), 0)
	})
}

func TestApprovalOfCommands(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	apiCreate(t, owner, "work", w.Project)
	watcher := approvalWatcher(w)
	push := w.CLI("exec", "work", "--", "sh", "-c", "git init -q --bare /tmp/remote; git push /tmp/remote HEAD:main && echo pushed")
	held := push.Start()
	w.MustDraftbox("deny", approvalNext(t, watcher, "git push").ID, "--reason", "not yet")
	approvalResult(t, held.Wait(), 126, "not yet")
	held = push.Start()
	w.MustDraftbox("approve", approvalNext(t, watcher, "git push").ID)
	approvalResult(t, held.Wait(), 0, "pushed")
	held = push.Start()
	approvalNext(t, watcher, "git push")
	w.MustDraftbox("allow", "work", "cmd:git push /tmp/remote")
	approvalResult(t, held.Wait(), 0, "pushed")
}

func TestApprovalFromATerminal(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n"})
	port, flags := approvalServer(t, "a.test")
	notices := filepath.Join(w.Home, "notices")
	standIn := func(dir, script string) string {
		path := w.Write(filepath.Join(dir, "notify-send"), "#!/bin/sh\n"+script+"\n")
		w.Chmod(path, 0o755)
		return filepath.Dir(path)
	}
	// No program of this machine is on PATH, so none can raise a real notification.
	planted := standIn("bin", ": > "+w.Home+"/planted")
	desktop := "PATH=" + planted + ":" + standIn("../desktop", `printf '%s\n' "$@" >> `+notices)
	w.MustDraftbox(append([]string{"create", "--name", "work"}, flags...)...)
	fetch := []string{"--", "/usr/bin/curl", "-sS", "a.test:" + port}

	held := w.CLI(append([]string{"exec", "work"}, fetch...)...).Env(desktop, "DISPLAY=stand-in").StartPTY()
	w.Eventually("a notification", func() bool { return w.Exists(notices) && strings.Contains(w.Read(notices), "a.test:"+port) })
	held.Send("y\r")
	held.Expect("y")
	w.MustDraftbox("approve", approvalList(w)[0].ID)
	if r := held.Wait(); r.Code != 0 || !strings.Contains(r.Stdout, "served;") || strings.Contains(r.Stdout, "draftbox") || w.Exists("../planted") {
		t.Errorf("%s", r)
	}

	// With no way to notify, one line says where to answer. Another sandbox is not watched.
	id := strings.TrimSpace(w.MustDraftbox("exec", "work", "-d", "-t", "--", "sh", "-c", "read go; curl -sS a.test:"+port))
	held = w.CLI("attach", id).Env("PATH=" + planted).StartPTY()
	held.Send("go\r")
	held.Expect("`draftbox approvals` in another terminal, or the UI: typing here does not answer")
	approvalResult(t, w.Draftbox(append(append([]string{"run"}, flags...), fetch...)...), -1, "nobody is watching")
	w.MustDraftbox("deny", approvalList(w)[0].ID)
	approvalResult(t, held.Wait(), -1, "denied")

	w.MustDraftbox("shutdown")
	approvalResult(t, w.CLI("ls").Env("DRAFTBOX_APPROVAL_TIMEOUT=soon").Run(), 1, "DRAFTBOX_APPROVAL_TIMEOUT")
	w.CLI("ls").Env("DRAFTBOX_APPROVAL_TIMEOUT=100ms").Must()
	held = w.CLI(append([]string{"exec", "work"}, fetch...)...).Env("PATH=" + planted).StartPTY()
	approvalResult(t, held.Wait(), -1, "nobody answered within 100ms")
	if missed := approvalList(w, "--missed", "work"); len(missed) != 1 || missed[0].Kind != api.KindConnection {
		t.Errorf("%+v", missed)
	}
}
