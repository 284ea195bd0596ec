//go:build linux

package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// placed holds, by a test's name, how the worlds of its subtests are made.
var placed sync.Map

type worldMaker func(t testing.TB, options []Option) *World

func place(t *testing.T, maker worldMaker) {
	placed.Store(t.Name(), maker)
	t.Cleanup(func() { placed.Delete(t.Name()) })
}

// placeOf returns nil for a test whose sandboxes are local.
func placeOf(t testing.TB) worldMaker {
	top, _, within := strings.Cut(t.Name(), "/")
	if maker, ok := placed.Load(top); ok && within {
		return maker.(worldMaker)
	}
	return nil
}

// OnStandIn puts the sandboxes of all of t's subtests on the stand-in for a VM, as an ordinary user.
func OnStandIn(t *testing.T) {
	place(t, func(t testing.TB, options []Option) *World {
		return newWorld(t, User, append(options, WithStandIn())...)
	})
}

// Remote reports whether the world's sandboxes are on a machine that lacks the host's files.
func (w *World) Remote() bool { return w.Machine() != api.MachineLocal }

// Machine names the machine that holds the world's sandboxes.
func (w *World) Machine() string { return cmp.Or(w.Getenv(api.MachineVar), api.MachineLocal) }

// An outpost is a machine whose processes, cgroups and files a test cannot see for itself.
// A world without one finds them on this computer.
type outpost interface {
	// shell prepares a script for sh, as the user of the guest. It does not go through Draftbox.
	shell(w *World, script string) *Command
	// guestDir and controlFile return shell text, which may be a pattern.
	guestDir() string
	controlFile(sandboxID, file string) string
}

// guestFolder is that of the guest of a world without an outpost.
func (w *World) guestFolder() string {
	if w.sshd != nil {
		return filepath.Join(w.sshd.Folder(), "guest")
	}
	return w.Paths().Guest()
}

// OnMachine prepares a script for the machine that holds the world's sandboxes.
func (w *World) OnMachine(script string) *Command {
	if w.outpost == nil {
		return w.Host("sh", "-c", script).In(w.Dir)
	}
	return w.outpost.shell(w, script)
}

// A Task is a process on the machine that holds the world's sandboxes.
type Task struct {
	Command string
	// State is as in /proc: S for asleep, T for stopped.
	State byte
}

// Tasks is [World.Processes] for the machine that holds the world's sandboxes.
func (w *World) Tasks() map[int]Task {
	w.t.Helper()
	if p, ok := w.outpost.(pods); ok {
		return podTasks(p)
	}
	tasks := map[int]Task{}
	if w.outpost == nil {
		for pid, command := range w.Processes() {
			if state := stateIn(fmt.Sprint("/proc/", pid)); state != 0 {
				tasks[pid] = Task{command, state}
			}
		}
		return tasks
	}
	for line := range strings.Lines(w.OnMachine(`exec ps -ww -u "$(id -u)" -o pid=,state=,args=`).Must()) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if pid, err := strconv.Atoi(words[0]); err == nil && len(words) == 3 && words[1] != "Z" {
			tasks[pid] = Task{words[2], words[1][0]}
		}
	}
	return tasks
}

// KillTask sends SIGKILL to one of [World.Tasks].
func (w *World) KillTask(pid int) {
	w.t.Helper()
	if w.outpost == nil {
		w.Kill(pid)
		return
	}
	w.OnMachine(fmt.Sprint("kill -KILL ", pid)).Must()
}

// Control returns a cgroup file of a sandbox, or "" if it has none of that name.
func (w *World) Control(sandboxID, file string) string {
	w.t.Helper()
	if w.outpost != nil {
		return w.OnMachine("cat " + w.outpost.controlFile(sandboxID, file)).Run().Stdout
	}
	for _, dir := range w.Cgroups() {
		if filepath.Base(dir) != sandboxID {
			continue
		}
		// On v2 the limits are in a leaf.
		for _, path := range []string{filepath.Join(dir, "work", file), filepath.Join(dir, file)} {
			if content, err := os.ReadFile(path); err == nil {
				return string(content)
			}
		}
	}
	return ""
}

// Holding lists the files of Draftbox, on the host and on its machine, that hold a plain word.
func (w *World) Holding(word string) string {
	w.t.Helper()
	grep := []string{"grep", "-rlsF", "-D", "skip", word}
	if w.outpost == nil {
		return w.Host(append(grep, w.State, w.guestFolder())...).Run().Stdout
	}
	return w.Host(append(grep, "--exclude-dir=machines", w.State)...).Run().Stdout +
		w.OnMachine(strings.Join(grep, " ")+" "+w.outpost.guestDir()).Run().Stdout
}

// EndManager ends all that the world's Draftbox holds in memory. An outpost is left on.
func (w *World) EndManager() {
	w.t.Helper()
	if w.outpost == nil {
		w.MustDraftbox("shutdown")
		return
	}
	w.Kill(w.ManagerPID())
}
