package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// These have one length, so that a copy of a program can be given another.
const (
	olderVersion = "1.9.0-test.70"
	newerVersion = "1.10.0-test.7"
	otherVersion = "c0ffee1-dirty"
)

// releases holds a folder of real programs for each of those versions.
type releases string

func buildReleases(t *testing.T) releases {
	w := harness.New(t, harness.User)
	older := w.Mkdir(filepath.Join(w.Dir, olderVersion))
	outputAtRoot(t, []string{"CGO_ENABLED=0"}, "go", "build", "-tags", "faults", "-o", older+"/",
		"-ldflags", fmt.Sprintf("-w -X %[1]sbackend/api.Version=%[2]s -X %[1]sguest/wire.Build=%[2]s", modulePrefix, olderVersion),
		"./backend/cmd/draftbox", "./backend/cmd/draftboxd", "./guest/cmd/draftbox-guest")
	for _, name := range []string{"draftbox", "draftboxd", "draftbox-guest"} {
		program := w.Read(filepath.Join(older, name))
		for _, version := range []string{olderVersion, newerVersion, otherVersion} {
			w.Chmod(w.Write(filepath.Join(w.Dir, version, name), strings.ReplaceAll(program, olderVersion, version)), 0o755)
		}
	}
	return releases(w.Dir)
}

// upgrading is a world with a sandbox on the older release, and a run that its CLI follows.
type upgrading struct {
	*harness.World
	t        *testing.T
	releases releases
	run      *harness.Process
	said     string
}

func (u *upgrading) cli(version string, args ...string) *harness.Command {
	return u.Host(append([]string{filepath.Join(string(u.releases), version, "draftbox")}, args...)...)
}

func (u *upgrading) begin(flags ...string) {
	u.cli(olderVersion, append([]string{"create", "--name", "box"}, flags...)...).Must()
	u.run = u.cli(olderVersion, "exec", "box", "--", "sh", "-c", "cat; seq 20000; echo ended >&2; exit 7").Start()
	u.echo()
}

// echo sends a line through the run.
func (u *upgrading) echo() {
	u.t.Helper()
	line := fmt.Sprintln("line", len(u.said))
	u.said += line
	u.run.Send(line)
	u.run.Expect(line)
}

func (u *upgrading) end() {
	u.t.Helper()
	u.echo()
	u.run.CloseInput()
	wantResult(u.t, u.run.Wait(), 7, u.said+u.Host("seq", "20000").Must(), "ended\n")
}

// meets checks which manager answers a version's command, and all that the command says of it.
func (u *upgrading) meets(version, manager, says string) {
	u.t.Helper()
	got := u.cli(version, "endpoint", "--json").Run()
	if got.Code != 0 || !strings.Contains(got.Stdout, `"`+manager+`"`) || got.Stderr != says {
		u.t.Fatalf("%s should meet %s and say %q: %s", version, manager, says, got)
	}
}

func (u *upgrading) keeps(since string) {
	u.t.Helper()
	u.meets(newerVersion, olderVersion, fmt.Sprintf("draftbox: the manager is still version %s and not %s, since %s. "+
		"`draftbox restart` replaces it, and runs go on.\n", olderVersion, newerVersion, since))
}

// replaces waits, since the manager may not have seen the end of what kept it.
func (u *upgrading) replaces() {
	u.t.Helper()
	u.Eventually("the manager is replaced", func() bool { return u.cli(newerVersion, "ls").Run().Stderr == "" })
	u.meets(newerVersion, newerVersion, "")
}

func TestUpgradeReplacesTheManager(t *testing.T) {
	t.Parallel()
	built := buildReleases(t)
	scenario := func(name string, do func(t *testing.T, u *upgrading)) {
		t.Run(name, func(t *testing.T) {
			u := &upgrading{World: harness.New(t, harness.User), t: t, releases: built}
			do(t, u)
			if u.run != nil {
				u.end()
			}
		})
	}

	scenario("runs go on and versions do not fight", func(t *testing.T, u *upgrading) {
		u.begin()
		relay := u.cli(olderVersion, "mcp").Start()
		ping := func(id int) {
			relay.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id))
			relay.Expect(fmt.Sprintf(`"id":%d,"result"`, id))
		}
		ping(1)
		viewer, guest := u.HTTP(u.Token("viewer")), u.GuestPID()
		u.meets(otherVersion, olderVersion, "")
		wantResult(t, u.cli(newerVersion, "version").Run(), 0, "draftbox "+newerVersion+"\n", "the running manager is version "+olderVersion)

		// Each command has its effect once, whichever of them replaces the manager.
		var commands []*harness.Process
		for range 4 {
			commands = append(commands, u.cli(newerVersion, "exec", "box", "--", "sh", "-c", "echo once >>/tmp/count").Stdin("").Start())
		}
		for _, command := range commands {
			wantResult(t, command.Wait(), 0, "")
		}
		u.replaces()
		manager := u.ManagerPID()
		wantEqual(t, "their effect", u.cli(olderVersion, "exec", "box", "--", "cat", "/tmp/count").Must(), strings.Repeat("once\n", 4))
		for _, version := range []string{olderVersion, otherVersion, newerVersion} {
			u.meets(version, newerVersion, "")
		}
		wantRefusal(t, u.cli(olderVersion, "restart").Run(), 1, "newer than this")
		wantRefusal(t, u.cli(olderVersion, "serve").Run(), 1, "running already")
		ping(2)
		wantText(t, viewer.Do("GET", "/v1/info", nil).Body, newerVersion)
		wantChecks(t, u.World, api.Check{Name: "guest version", Status: api.CheckWarn, Message: olderVersion, Hint: "draftbox restart"})
		if u.ManagerPID() != manager || u.GuestPID() != guest {
			t.Error("the manager was replaced again, or the guest was")
		}

		// One that has no order replaces any when it is told to, and is then left alone.
		u.cli(otherVersion, "restart").Must()
		u.meets(newerVersion, otherVersion, "")
		u.end()
		u.run = nil
		u.MustDraftbox("stop", "box")
		u.cli(newerVersion, "restart").Must()
		if got := u.MustDraftbox("doctor"); strings.Contains(got, "guest version") || harness.Alive(guest) {
			t.Errorf("an older guest stays with nothing to run:\n%s", got)
		}
	})

	scenario("a package replaces the files", func(t *testing.T, u *upgrading) {
		install := func(version string) {
			u.Host("cp", "-r", "--remove-destination", filepath.Join(string(built), version)+"/.", u.Mkdir(filepath.Join(u.Dir, olderVersion))).Must()
		}
		install(olderVersion)
		u.releases = releases(u.Dir)
		u.begin()
		install(newerVersion)
		// This build's CLI has no version, and so uses the manager whose file is gone.
		wantEqual(t, "a new sandbox", u.MustDraftbox("run", "--", "echo", "hi"), "hi\n")
		u.meets(olderVersion, newerVersion, "")
	})

	scenario("a connection waits for the next manager", func(t *testing.T, u *upgrading) {
		port := egressHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "answered") })
		u.cli(olderVersion, "create", "--name", "box", "--allow", "api.test:"+port, "--add-host", "api.test:127.0.0.1").Must()
		// Detached, since a CLI that followed it would start a manager at once.
		run := strings.TrimSpace(u.MustDraftbox("exec", "box", "-d", "--", "sh", "-c",
			`until [ -e /tmp/go ]; do sleep 0.01; done; curl -sS api.test:`+port))
		manager := u.ManagerPID()
		if err := u.Client().StepAside(u.Context(), false); err != nil {
			t.Fatal(err)
		}
		u.Eventually("the manager has gone", func() bool { return !harness.Alive(manager) })
		u.Shell("cd " + u.Paths().Guest() + "/sandboxes/*/tmp && touch go").Must()
		u.Eventually("curl has connected", func() bool {
			for pid, task := range u.Tasks() {
				if strings.HasPrefix(task.Command, "curl") {
					return strings.Contains(u.Read(fmt.Sprintf("/proc/%d/net/tcp", pid)), " 01 ")
				}
			}
			return false
		})
		wantResult(t, u.cli(newerVersion, "logs", "--follow", run).Run(), 0, "answered\n")
	})

	scenario("what would be lost keeps it", func(t *testing.T, u *upgrading) {
		arrived, answer := make(chan bool), make(chan bool)
		port := egressHTTP(t, func(http.ResponseWriter, *http.Request) { arrived <- true; <-answer })
		defer close(answer)
		u.begin("--allow", "api.test:"+port, "--add-host", "api.test:127.0.0.1")
		owner := u.Client()

		curl := shIn(u.World, "box", "curl -sS api.test:"+port).Start()
		<-arrived
		u.keeps("sandbox box has an open connection")
		answer <- true
		wantResult(t, curl.Wait(), 0, "")

		server := shIn(u.World, "box", `python3 -uc 'import socket; s = socket.create_server(("", 3000)); print("listens"); c, _ = s.accept(); print("accepted"); c.recv(1)'`).Start()
		server.Expect("listens")
		conn, err := net.Dial("tcp", "127.0.0.1:"+portOfURL(strings.TrimSpace(u.MustDraftbox("port", "box", "3000"))))
		if err != nil {
			t.Fatal(err)
		}
		server.Expect("accepted")
		u.keeps("a forwarded port has an open connection")
		_ = conn.Close()
		server.Wait()

		watcher, err := owner.Watch(u.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer watcher.Close()
		asked, err := owner.Ask(u.Context(), "box", api.Ask{Kind: api.KindConnection, Action: "other.test:443"})
		if err != nil {
			t.Fatal(err)
		}
		u.keeps("an approval is waiting")
		u.MustDraftbox("deny", asked.ID)

		waited := make(chan error)
		go func() {
			_, err := owner.CreateRun(u.Context(), "box", api.CreateRun{Command: api.Texts([]string{"sh", "-c", "mkfifo /tmp/gate; cat /tmp/gate"}), Wait: true})
			waited <- err
		}()
		shIn(u.World, "box", "until [ -p /tmp/gate ]; do sleep 0.01; done").Must()
		u.keeps("a request is under way")
		shIn(u.World, "box", "echo >/tmp/gate").Must()
		if err := <-waited; err != nil {
			t.Error(err)
		}
		u.replaces()
	})

	scenario("a passphrase keeps it until a restart", func(t *testing.T, u *upgrading) {
		u.begin()
		if _, err := u.Client().SetSecretKey(u.Context(), api.SetSecretKey{Source: api.KeyPassphrase, Passphrase: "some made-up words"}); err != nil {
			t.Fatal(err)
		}
		u.keeps("it holds the passphrase of the secrets")
		wantResult(t, u.cli(newerVersion, "restart").Run(), 0, "", "now version "+newerVersion, "draftbox secret unlock")
	})

	scenario("serve", func(t *testing.T, u *upgrading) {
		older := u.cli(olderVersion, "serve").Start()
		older.Expect("http://")
		u.begin()
		u.keeps("`draftbox serve` started it")
		wantRefusal(t, u.cli(newerVersion, "serve").Run(), 1, "still version "+olderVersion)
		u.cli(olderVersion, "restart").Must()
		if got := older.Wait(); got.Code != 0 {
			t.Errorf("the manager in the foreground: %s", got)
		}
		u.echo()
		newer := u.cli(newerVersion, "serve").Start()
		newer.Expect("http://")
		if u.meets(olderVersion, newerVersion, ""); u.ManagerPID() != newer.PID() {
			t.Error("another manager got ahead of the one that replaced the older")
		}
	})
}

func TestShutdownNamesAMachineThatItCannotStop(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	host := w.StartSSHD()
	host.Add()
	w.MustDraftbox("create", "--name", "box", "--no-project")
	host.Down()
	wantResult(t, w.Draftbox("shutdown"), 0, "", "warning: ", "machine far does not answer", "hint: ")
	host.Up()
}
