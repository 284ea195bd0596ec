package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// sshBareHost gives the host a noisy tcsh, and a PATH of only what Draftbox needs, whose folder it returns.
func sshBareHost(w *harness.World, host *harness.SSHD) (tools string) {
	tools = w.Mkdir(filepath.Join(host.Home, "tools"))
	w.Shell("for tool in bwrap uname cat chmod ln mkdir mv rm wc; do ln -s $(command -v $tool); done").In(tools).Must()
	host.SetShell(strings.TrimSpace(w.Shell("command -v tcsh").Must()))
	w.Write(filepath.Join(host.Home, ".cshrc"), `env >>~/seen; sh -c 'echo "cat: x: Permission denied (publickey)" >&2'; echo -n Welcome; setenv XDG_SESSION_ID 1; setenv PATH "$HOME/tools"`+"\n")
	return tools
}

func TestSSHHostIsRefusedWithCauseAndFix(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	host := w.StartSSHD()
	tools := sshBareHost(w, host)
	refused := func(pattern string, flags ...string) {
		t.Helper()
		machineSays(t, host.Adding(flags...).Run(), 1, pattern, "hint: ")
	}
	// with runs a check while a file has other content, or is gone.
	with := func(path, content, pattern string) {
		t.Helper()
		w.Host("mv", path, path+".kept").Must()
		if content != "" {
			w.Chmod(w.Write(path, content), 0o700)
		}
		refused(pattern)
		w.Host("mv", path+".kept", path).Must()
	}

	other := filepath.Join(w.Home, "other")
	otherKey := host.NewKey(other)
	with(host.KnownHosts, "\n", "(?s)host key of far.* is not known.*ssh -F")
	with(host.KnownHosts, "far "+otherKey, "host key of far.* has changed")
	w.Remove(host.Key + ".pub")
	with(host.Key, w.Read(other), "(?s)accepts none of your keys.*ssh-add")
	with(host.Config, "Nonsense yes\n", "Bad configuration option")
	with(tools+"/bwrap", "", `(?s)bubblewrap \(bwrap\) is not on the PATH of far.*apt install`)
	with(tools+"/wc", "", "far lacks wc")
	with(tools+"/uname", "#!/bin/sh\necho Darwin arm64", "far runs Darwin")
	with(tools+"/uname", "#!/bin/sh\necho Linux riscv64", `architecture "riscv64"`)
	foreign := map[string]string{"x86_64\n": "aarch64", "aarch64\n": "x86_64"}[w.Host("uname", "-m").Must()]
	with(tools+"/uname", "#!/bin/sh\necho Linux "+foreign, "(?s)needs the guest for.*go build -o draftbox-guest-linux-")
	// As on a disk that is mounted noexec.
	with(tools+"/chmod", "#!/bin/sh\n", "programs cannot be run from .*a home")
	with(host.Home+"/.cshrc", "yes\n", "prints more than 64 KiB")
	refused("/proc on far is not a folder that you can write to", "--dir", "/proc/drafts")
	refused("is not a host", "--ssh=-oProxyCommand=touch "+w.Home+"/ran")
	host.SetShell("/bin/false")
	refused("lets you in, but runs no sh")
	host.Down()
	refused("ssh to far failed")

	w.MustDraftbox("shutdown")
	machineSays(t, host.Adding().Env("PATH="+w.Bin).Run(), 1, "ssh is not installed", "openssh-client")
	if list, left := w.MustDraftbox("machine", "ls"), w.Host("ls", "-A", host.Home).Must(); strings.Contains(list, "far") || left != ".cshrc\nseen\ntools\n" {
		t.Errorf("refusals left something behind:\n%s%s", list, left)
	}
}

func TestSSHHostFromAddToRemove(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		host := w.StartSSHD()
		sshBareHost(w, host)
		w.Repo(map[string]string{"a.txt": "one\n"})
		profile := w.Write(filepath.Join(w.Home, "there.yaml"), "machine: far\n")

		// The key is only in the agent, the way leads through a jump host, and the config asks for all that it should not get.
		made := w.Mkdir(filepath.Join(filepath.Dir(host.Home), "made"))
		w.Setenv("SSH_AUTH_SOCK", filepath.Join(w.Dir, "agent"))
		w.Host("ssh-agent", "-D", "-a", w.Getenv("SSH_AUTH_SOCK")).Within(3 * harness.Patience).Start().Expect("SSH_AUTH_SOCK")
		w.Host("ssh-add", host.Key).Must()
		w.Remove(host.Key)
		w.Setenv("CANARY_KEY", "made up")
		host.Configure(fmt.Sprintf("IdentityAgent SSH_AUTH_SOCK\nHost far\nProxyJump jump\nPort %d\nForwardAgent yes\nForwardX11 yes\nRequestTTY force\nEscapeChar e\n"+
			"RemoteCommand exit\nPermitLocalCommand yes\nLocalCommand touch %[2]s/local\nRemoteForward %[2]s/remote %[2]s/x\nLocalForward %[2]s/forward %[2]s/x\n"+
			"SendEnv CANARY_*\nSetEnv CANARY_SET=1\nControlMaster auto\nControlPath %[2]s/master\nControlPersist 10\nSessionType none\nStdinNull yes\nForkAfterAuthentication yes",
			host.Port, made))

		// A socket's path could not be this long.
		name := `it's "$odd", a:b!` + strings.Repeat("d", 110)
		dir := filepath.Join(host.Home, name)
		neighbour := w.Write(filepath.Join(dir, "draftbox-000000000000", "draft"), "another home's")
		bin := sshOwnPrograms(t, w)
		added := host.Adding("--dir", "~/"+name).Run()
		machineSays(t, added, 0, "far")
		if lingers := w.Who == harness.Root || w.Exists("/var/lib/systemd/linger/"+w.Username); strings.Contains(added.Stderr, "enable-linger") == lingers {
			t.Errorf("the user lingers: %v, and add said %s", lingers, added)
		}
		if m := machineNow(t, w, harness.SSHName); m.State != api.MachineRunning || m.Kind != api.MachineSSH || m.Resizable || m.CPUs == 0 || m.MemoryBytes == 0 || m.SSH.Dir != dir {
			t.Errorf("after add: %+v", m)
		}
		w.MustDraftbox("create", "--name", "box", "--profile", profile)
		var box api.Sandbox
		if w.CLI("inspect", "box", "--json").JSON(&box); box.Machine != harness.SSHName {
			t.Errorf("the profile's machine was passed over: %+v", box)
		}
		run := runsSh(w, fmt.Sprintf(`echo two >>a.txt; ln -s %q out; mkdir -p /tmp/shut/in; chmod 0 /tmp/shut/in /tmp/shut; echo up; cat`, "../../../../draftbox-000000000000")).Start()
		run.Expect("up")
		if seen, left := w.Read(host.Home+"/seen"), w.Host("ls", made).Must(); left != "" || !strings.Contains(seen, "SSH_CONNECTION") ||
			strings.Contains(seen, "CANARY") || strings.Contains(seen, "SSH_AUTH_SOCK") || strings.Contains(seen, "SSH_TTY") {
			t.Errorf("the config got its way: %s\n%s", left, seen)
		}

		// A newer manager installs its guest, where an AppArmor profile would name it, and the older one serves on.
		guest := host.GuestPID()
		w.Shell("cp draftbox-guest new; echo newer >>new; mv new draftbox-guest").In(bin).Must()
		w.Kill(w.ManagerPID())
		run.Send("still here\n")
		run.Expect("still here")
		if got := w.Shell("ls */bin | wc -l; tail -c 6 */draftbox-guest").In(dir).Must(); got != "1\nnewer\n" || !harness.Alive(guest) {
			t.Errorf("after the upgrade the host has %q", got)
		}

		machineSays(t, w.Draftbox("machine", "resize", "far", "--cpu", "1"), 1, "has the size that it has")
		machineSays(t, w.Draftbox("machine", "stop", "far"), 1, "runs are live")
		machineSays(t, w.Draftbox("machine", "stop", "far", "-f"), 0)
		run.Wait()
		runsAwaitEnd(w, guest)
		machineBecomes(t, w, harness.SSHName, api.MachineStopped)
		known := w.Read(host.KnownHosts)
		w.Write(host.KnownHosts, "far "+host.NewKey(filepath.Join(w.Home, "other")))
		machineSays(t, w.Draftbox("machine", "start", "far"), 1, "has changed")
		w.Write(host.KnownHosts, known)
		machineSays(t, runsSh(w, "cat a.txt").Run(), 0, "^one\ntwo\n")

		// This is how a stop ends a guest that no manager could ask.
		guest = host.GuestPID()
		w.Signal(guest, syscall.SIGSTOP)
		w.Shell("for program in */draftbox-guest; do ./$program stop ${program%/*}/guest; done").In(dir).Must()
		runsAwaitEnd(w, guest)

		machineSays(t, w.Draftbox("machine", "rm", "far"), 1, "box")
		machineSays(t, w.Draftbox("machine", "rm", "far", "-f"), 0)
		if left := w.Host("ls", "-A", dir).Must(); left != "draftbox-000000000000\n" || w.Read(neighbour) != "another home's" {
			t.Errorf("rm left %q", left)
		}
	})
}

// sshOwnPrograms gives the world programs that it may replace, and returns their folder.
func sshOwnPrograms(t *testing.T, w *harness.World) string {
	t.Helper()
	bin := w.Mkdir(filepath.Join(w.Dir, "bin"))
	const copying = `for name in draftbox draftboxd draftbox-guest; do ln "$0/$name" "$1" || cp "$0/$name" "$1" || exit; done`
	if said, err := exec.Command("sh", "-c", copying, w.Bin, bin).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	w.Bin = bin
	return bin
}
