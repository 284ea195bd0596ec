package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// machineWorld has lima as its default.
func machineWorld(t *testing.T) *harness.World {
	t.Helper()
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	w.Repo(map[string]string{"a.txt": "one\n"})
	return w
}

func machineNow(t *testing.T, w *harness.World, name string) api.Machine {
	t.Helper()
	m, err := w.Client().Machine(w.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func machineBecomes(t *testing.T, w *harness.World, name string, state api.MachineState) {
	t.Helper()
	w.Eventually(name+" is "+string(state), func() bool { return machineNow(t, w, name).State == state })
}

// machineSays checks a command's code, and that it printed each of the patterns.
func machineSays(t *testing.T, r harness.Result, code int, patterns ...string) {
	t.Helper()
	if r.Code != code || slices.ContainsFunc(patterns, func(p string) bool { return !regexp.MustCompile(p).MatchString(r.Stdout + r.Stderr) }) {
		t.Errorf("want code %d and %q, got %s", code, patterns, r)
	}
}

func TestMachineStartsOnDemand(t *testing.T) {
	w := machineWorld(t)
	vm, owner := w.StandIn(), w.HTTP(w.Token("owner"))
	var listed []api.Machine
	if w.CLI("machine", "ls", "--json").JSON(&listed); len(listed) != 2 || listed[0].Name != "local" || !listed[1].Default || listed[1].State != api.MachineAbsent {
		t.Errorf("listed %+v", listed)
	}
	var preview api.Preview
	if owner.Do("POST", "/v1/previews", apiObject{"project": w.Project}).JSON(&preview); preview.Sandbox.Machine != "lima" || preview.Sandbox.Base != api.BaseFrozen {
		t.Errorf("previewed %+v", preview)
	}
	machineSays(t, w.Draftbox("doctor"), 0, "lima has not been made yet")
	machineSays(t, w.Draftbox("run", "--base", "live", "--", "true"), 125, "machine lima does not have")
	machineSays(t, w.Draftbox("run", "--machine", "far", "--", "true"), 125, `no machine "far"`, "local, lima")
	machineSays(t, w.Draftbox("machine", "stop", "local"), 1, "not Draftbox's to stop")
	agent := w.HTTP(w.Token("agent"))
	apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "machine": "local"}), 403, api.CodeForbidden)
	if vm.Calls("limactl") > 0 {
		t.Fatal("limactl ran before a sandbox needed it")
	}

	vm.On("hold-download")
	leaver := w.CLI("create", "--name", "left").Start()
	leaver.ExpectStderr("1 MiB of 4 MiB")
	leaver.Signal(syscall.SIGKILL)
	tool := filepath.Dir(w.Write("../.local/bin/uv", "#!/bin/sh\n"))
	run := w.CLI("run", "--name", "far", "--", "sh", "-c", `cat a.txt; pwd; echo "$PATH $GOFLAGS"; git status --short; echo two >a.txt`).
		Env("PATH="+tool+":"+w.Getenv("PATH"), "GOFLAGS=-host").Stdin("").Start()
	run.ExpectStderr("starting machine lima")
	terminal := w.CLI("machine", "start", " LIMA").StartPTY()
	terminal.ExpectMatch(`\r\x1b\[Kdraftbox: +running +\d+s .*1 MiB of 4 MiB`)
	if near := w.Draftbox("run", "--keep", "--name", "near", "--machine", "local", "--", "true"); near.Code != 0 || strings.Contains(near.Stderr, "machine lima") {
		t.Errorf("a local run while the other machine starts: %s", near)
	}
	vm.Off("hold-download")
	machineSays(t, terminal.Wait(), 0, "machine lima is running, after")
	ran := run.Wait()
	machineSays(t, ran, 0, "^one\n"+regexp.QuoteMeta(w.Project)+"\n\\S*/usr/bin\\S* \n", `done +\d+s `, "machine lima is running", "draftbox diff far")
	if strings.Contains(ran.Stdout, tool) || strings.Contains(ran.Stderr, "\x1b") || vm.Calls("limactl start") != 1 {
		t.Errorf("after %d starts: %s", vm.Calls("limactl start"), ran)
	}
	machineSays(t, w.Draftbox("ls"), 0, `^NAME +STATE +MACHINE.*\nnear +stopped +local .*\nfar +stopped +lima .*\n$`)
	machineSays(t, w.Draftbox("doctor"), 0, "lima is running", "a trial command ran")

	// Each machine has its own layers, and collecting one's spares the other's.
	w.MustDraftbox("snap", "create", "far", "ready")
	w.MustDraftbox("fork", "far", "twin")
	machineSays(t, w.Draftbox("inspect", "twin"), 0, "machine +lima")
	machineSays(t, w.Draftbox("create", "--template", "far@ready", "--machine", "local"), 1, "is on machine lima")
	machineSays(t, harness.Result{Stdout: owner.Do("GET", "/v1/comparisons/diff?from=near&to=twin", nil).Body}, 0, "-one\n\\+two\n")
	w.MustDraftbox("gc")
	machineSays(t, w.Draftbox("exec", "near", "--", "cat", "a.txt"), 0, "^one\n$")
	machineSays(t, w.Draftbox("exec", "far", "--", "git", "show", "HEAD:a.txt"), 0, "^one\n$")
	w.MustDraftbox("apply", "far")
	if got := w.Read("a.txt"); got != "two\n" {
		t.Errorf("applied %q", got)
	}

	// The stand-in's user has this home, and the host may have a project beneath it.
	beneath := w.Mkdir(filepath.Join(w.Dir, "vm", "home", "p"))
	w.Write(filepath.Join(beneath, "f"), "beneath\n")
	machineSays(t, w.CLI("run", "--", "sh", "-c", `cat f /workspace/f; touch ~/own; pwd`).In(beneath).Run(), 0, "^beneath\nbeneath\n"+regexp.QuoteMeta(beneath))

	w.MustDraftbox("shutdown")
	if listed := w.MustDraftbox("machine", "ls"); !regexp.MustCompile(`lima +stopped`).MatchString(listed) {
		t.Errorf("after a shutdown: %s", listed)
	}
	machineSays(t, w.Draftbox("audit"), 0, `machine\.starting`, `machine\.started`, `machine\.stopped`)
}

func TestMachineIsStoppedResizedAndRemovedWithCare(t *testing.T) {
	w := machineWorld(t)
	vm := w.StandIn()
	w.Setenv(api.MachineVar, "")
	apiProblem(t, w.HTTP(w.Token("agent")).Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "machine": "lima"}), 403, api.CodeForbidden)
	vm.On("fail-provision")
	machineSays(t, w.Draftbox("machine", "add", "lima", "--mem", "600m"), 1, `failed +\d+s `, "could not be provisioned")
	machineSays(t, w.Draftbox("machine", "logs", "lima"), 0, "Unable to locate package")
	machineSays(t, w.Draftbox("doctor", "--machine", "lima"), 1, "could not be provisioned")
	vm.Off("fail-provision")
	w.CLI("create", "--name", "work").Env(api.MachineVar + "=lima").Must()
	machineSays(t, w.Draftbox("machine", "add", "lima"), 1, "already")
	w.MustDraftbox("create", "--name", "clean", "--machine", "lima")
	w.MustDraftbox("exec", "work", "--", "sh", "-c", "echo new >new.txt")
	mirror := strings.TrimSpace(w.MustDraftbox("open", "work", "--print"))
	w.MustDraftbox("port", "work", "3000")
	run := w.CLI("exec", "work", "--", "sh", "-c", "echo up; sleep 1000").Start()
	run.Expect("up")

	machineSays(t, w.Draftbox("machine", "stop", "lima"), 1, `runs are live in "work"`)
	machineSays(t, w.Draftbox("machine", "resize", "lima", "--mem", "700m"), 1, `runs are live in "work"`)
	machineSays(t, w.Draftbox("machine", "resize", "lima", "--disk", "9g", "-f"), 1, "can only grow")
	machineSays(t, w.Draftbox("machine", "resize", "lima", "--cpu", "9999", "-f"), 1, "cannot have 9999 CPUs")
	machineSays(t, w.Draftbox("machine", "rm", "lima"), 1, `work in work \(1 unapplied change\)\n`)
	if run.Ended() {
		t.Fatalf("a refusal ended the run: %s", run.Wait())
	}
	var resized api.Machine
	if w.CLI("machine", "resize", "lima", "--mem", "700m", "-f", "--json").JSON(&resized); resized.MemoryBytes != 700<<20 || resized.State != api.MachineRunning || resized.Running != 0 {
		t.Errorf("resized to %+v", resized)
	}
	if ended := run.Wait(); ended.Code == 0 || !strings.Contains(ended.Stderr, "stopped") {
		t.Errorf("the run: %s", ended)
	}

	w.MustDraftbox("machine", "stop", "lima")
	starts, owner := vm.Calls("limactl start"), w.HTTP(w.Token("owner"))
	for _, path := range []string{"overview", "disk", "sandboxes/work/samples", "sandboxes/work/processes", "sandboxes/work/ports", "sandboxes/work/mirror"} {
		apiWant(t, owner.Do("GET", "/v1/"+path, nil), 200)
	}
	apiProblem(t, w.HTTP(w.Token("viewer")).Do("GET", "/v1/sandboxes/work/changes", nil), 409, api.CodeMachineOff)
	w.MustDraftbox("stop", "work")
	machineSays(t, w.Draftbox("gc", "--older-than", "1ms"), 0, "which is not running")
	machineSays(t, w.Draftbox("machine", "rm", "lima"), 1, `cannot tell .* clean \(not looked at\), work \(not looked at\)\n`)
	if vm.Calls("limactl start") != starts {
		t.Error("a look started the machine")
	}
	vm.On("hold-boot")
	shell := w.CLI("exec", "work", "-t", "--", "touch", "late.txt").StartPTY()
	shell.Expect("starting machine lima")
	for range 3 {
		shell.Send("\x03")
		shell.Expect("^C")
	}
	machineSays(t, shell.Wait(), 130)
	diff := w.CLI("diff", "work", "--name-status").Start()
	diff.ExpectStderr("starting machine lima")
	vm.Off("hold-boot")
	machineSays(t, diff.Wait(), 0, "^A\tnew.txt\ndraftbox")

	machineSays(t, w.Draftbox("machine", "rm", "lima", "-f"), 0, "removed with it: work, clean")
	var disk api.Disk
	if owner.Do("GET", "/v1/disk", nil).JSON(&disk); disk.TotalBytes != 0 || w.MustDraftbox("ls") != "" || w.Exists(mirror) || w.Exists(vm.Instance()) {
		t.Errorf("something is left: %+v", disk)
	}
	machineSays(t, w.Draftbox("audit"), 0, `machine\.failed`, `machine\.resized`, `machine\.removed`)
}

func TestMachineBreaksHangsAndDies(t *testing.T) {
	w := machineWorld(t)
	vm := w.StandIn()
	w.MustDraftbox("create", "--name", "work")
	run := w.CLI("exec", "work", "--", "sh", "-c", "echo kept >new.txt; echo up; read x; echo got $x; sleep 1000").Start()
	run.Expect("up")
	w.Kill(w.ManagerPID())
	run.Send("it\n")
	run.Expect("got it")

	vm.PowerCut()
	machineSays(t, run.Wait(), 137, "the run was lost: machine lima is not running")
	machineBecomes(t, w, api.MachineLima, api.MachineStopped)
	w.Eventually("the sandbox is stopped", func() bool { return machineNow(t, w, api.MachineLima).Running == 0 })
	var runs []api.Run
	w.CLI("runs", "work", "--json").JSON(&runs)
	machineSays(t, w.Draftbox("logs", runs[0].ID), 0, "up\ngot it\n")
	machineSays(t, w.Draftbox("exec", "work", "--", "cat", "new.txt"), 0, "^kept\n")

	vm.On("hang")
	machineBecomes(t, w, api.MachineLima, api.MachineBroken)
	machineSays(t, w.Draftbox("run", "--machine", "local", "--", "cat", "a.txt"), 0, "^one\n")
	machineSays(t, w.Draftbox("exec", "work", "--", "cat", "new.txt"), 0, "^kept\n", "starting machine lima")
}

func TestMachineStopsWhenIdle(t *testing.T) {
	w := machineWorld(t)
	// It keeps the manager until only the machine can.
	secret := w.Token("owner")
	w.MustDraftbox("shutdown")
	manager := w.CLI("serve", "--machine-idle", "1ms", "--idle-exit", "50ms").Start()
	manager.Expect("http://")
	token := w.HTTP(secret)
	w.MustDraftbox("create", "--name", "work")
	w.MustDraftbox("exec", "work", "--", "sh", "-c", "setsid sleep 1000 >/dev/null 2>&1 &")
	// Only the tending that also looks for idleness removes it, and that needs the machine on.
	w.MustDraftbox("create", "--name", "tick", "--ttl", "1100ms")
	w.Eventually("the sandbox has expired", func() bool { return machineNow(t, w, api.MachineLima).Sandboxes == 1 })
	processes := usageProcesses(w, "work")
	if len(processes) != 1 {
		t.Fatalf("a process did not keep the machine on: %+v", processes)
	}
	w.MustDraftbox("exec", "work", "--", "sh", "-c", "kill -9 -1; true")
	id := apiWant(t, token.Do("GET", "/v1/info", nil), 200)["token_id"].(string)
	w.MustDraftbox("token", "rm", id)
	machineSays(t, manager.Wait(), 0)
	if _, err := os.Stat(filepath.Join(w.StandIn().Instance(), "ha.pid")); err == nil {
		t.Error("the manager left the machine on")
	}
	machineSays(t, w.Draftbox("ls"), 0, `work +stopped`)
}

func TestDoctorNamesAMissingLimactl(t *testing.T) {
	w := machineWorld(t)
	w.Setenv("DRAFTBOX_LIMACTL", filepath.Join(w.Dir, "missing"))
	machineSays(t, w.Draftbox("doctor"), 1, `fail +machine .*LIMACTL.*\n +hint: `)
	machineSays(t, w.Draftbox("run", "--", "true"), 125, "DRAFTBOX_LIMACTL")
	machineSays(t, w.Draftbox("doctor", "--machine", "local"), 0, "a trial command ran")
}
