package ssh

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

func says(t *testing.T, err error, words string) {
	t.Helper()
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Hint == "" || !strings.Contains(e.Detail+" "+e.Hint, words) {
		t.Errorf("want an error with a hint and %q, got %v", words, err)
	}
}

func TestHostIsNeverAnOptionOrShellText(t *testing.T) {
	for _, host := range []string{"build", " me@build.example.com\r\n", "me@example.com@build", "SSH://me@build:2222", "ssh://[::1]:22/", "me@fe80::1%eth0", "192.0.2.1"} {
		if _, err := tidy(api.SSHAddress{Host: host}); err != nil {
			t.Errorf("%q: %v", host, err)
		}
	}
	for _, host := range []string{
		"", "-oProxyCommand=x", "me@-x", "-l@x", "ssh://-x", "ssh://%2dx@y", "a b", "a\nb", "$(x)", "`x`@y", "a;b", "a'b", `a\@b`, "%h", "ssh://a/b", strings.Repeat("a", 400),
	} {
		_, err := tidy(api.SSHAddress{Host: host})
		says(t, err, "is not a host")
	}
	for words, a := range map[string]api.SSHAddress{
		"ssh://me@build:2222": {Host: "me@build:2222"}, "not absolute": {Host: "a", Config: "config"}, "no file": {Host: "a", Config: t.TempDir()},
		"control characters": {Host: "a", Dir: "x\nrm y"}, "only ~/": {Host: "a", Dir: "~other/x"},
	} {
		_, err := tidy(a)
		says(t, err, words)
	}
}

func TestConfigIsOverruledOnlyWhereItMustBe(t *testing.T) {
	s := parseSettings("connecttimeout 40\r\nserveraliveinterval 300\r\nstdinnull yes\r\nsessiontype default\r\nsendenv *\r\n")
	if got := strings.Join(s.options(), " "); got != "-o ConnectTimeout=40 -o ServerAliveInterval=5 -o ServerAliveCountMax=5 -o StdinNull=no" {
		t.Errorf("the options are %s", got)
	}
	if got := s.environ([]string{"Path=/bin", "KEY=x", "SSH_AUTH_SOCK=/s"}); !slices.Equal(got, []string{"Path=/bin", "SSH_AUTH_SOCK=/s"}) {
		t.Errorf("the environment is %q", got)
	}
}

func TestConfigsPathNeverReachesAShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		return
	}
	jump := parseSettings("proxyjump gate\n")
	for _, config := range []string{"/a b", "/a;b", "/$(a)", "/`a`", "/a%h"} {
		says(t, jump.checkJump(config), "ProxyJump")
		if err := errors.Join(settings{}.checkJump(config), jump.checkJump(""), jump.checkJump("/home/zoë/.ssh/my-config_1")); err != nil {
			t.Error(err)
		}
	}
}

type exitCode int

func (exitCode) Error() string   { return "exit" }
func (c exitCode) ExitCode() int { return int(c) }

// These cannot be had from a real host without asking a name server, or mounting a disk.
func TestFailuresHaveCauseAndFix(t *testing.T) {
	err := explain(api.SSHAddress{Host: "build"}, "", &shell.Failure{Said: []string{"ssh: Could not resolve hostname build: Name or service not known"}, Err: exitCode(255)})
	if says(t, err, "way to build does not resolve"); !api.IsCode(err, api.CodeMachineUnreachable) {
		t.Errorf("the code of %v", err)
	}
	err = explain(api.SSHAddress{Host: "build"}, "", &shell.Failure{Said: []string{"No route to host"}, Err: exitCode(255)})
	says(t, err, "ssh to build failed: ")
	says(t, facts{"disk": "10 4096 nfs", "near": "/home/me"}.holdsSandboxes("build"), "/home/me on build is on nfs")
	says(t, facts{"real": "/usr/local/x"}.holdsSandboxes("build"), "every sandbox sees")
	says(t, facts{"folder": "foreign"}.owned("build"), "another user's")
}

func withRecord(t *testing.T, content string) machine.Managed {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, recordName), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Kind{}.Open(machine.Spec{Address: api.MachineAddress{SSH: &api.SSHAddress{Host: "build"}}}, dir)
}

func TestANewerRecordKeepsTheHostUntouched(t *testing.T) {
	// With no ssh to be found, going to the host would fail with other words.
	t.Setenv("PATH", "")
	t.Setenv("SYSTEMROOT", t.TempDir())
	d := withRecord(t, `{"version":2}`)
	_, dialErr := d.Dial(t.Context())
	for _, err := range []error{dialErr, d.Start(t.Context()), d.Stop(t.Context()), d.Delete(t.Context())} {
		says(t, err, "newer Draftbox")
	}
}

func TestStatusComesFromTheRecord(t *testing.T) {
	status := func(content string) api.Machine { return withRecord(t, content).Status(t.Context()) }
	for content, want := range map[string]api.MachineState{
		`{"version":1,"arch":"amd64"}`: api.MachineStopped, `{"version":1,"on":true}`: api.MachineRunning, `{"vers`: api.MachineRunning, `{"version":2}`: api.MachineUnreachable,
	} {
		if got := status(content).State; got != want {
			t.Errorf("%s: the state is %s, want %s", content, got, want)
		}
	}
	if got := status(`{"version":1,"no_linger":true}`).Warnings; len(got) != 1 || !strings.Contains(got[0].Hint, "enable-linger") {
		t.Errorf("the warnings are %+v", got)
	}
}
