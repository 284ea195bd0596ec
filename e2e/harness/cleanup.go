//go:build linux

package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

// exitTime is how long something that was told to end may take.
const exitTime = 15 * time.Second

// Alive reports whether a process exists and has not yet exited.
func Alive(pid int) bool {
	// The first thread may be a zombie while others still hold the process's files.
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	return slices.ContainsFunc(threads, func(dir string) bool {
		state := stateIn(dir)
		return state != 0 && state != 'Z' && state != 'X'
	})
}

// stateIn reads the state from a folder of /proc. It is 0 for a task that has gone.
func stateIn(dir string) byte {
	stat := readOrEmpty(dir + "/stat")
	if rest := strings.TrimSpace(stat[strings.LastIndexByte(stat, ')')+1:]); rest != "" {
		return rest[0]
	}
	return 0
}

func commandOf(pid int) string {
	return strings.TrimSpace(strings.ReplaceAll(readOrEmpty(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00", " "))
}

// Kill sends SIGKILL to one of [World.Processes], and waits until it is gone.
func (w *World) Kill(pid int) {
	w.t.Helper()
	if !w.kill(pid) {
		w.t.Fatalf("process %d is not one of this world's", pid)
	}
	w.Eventually(fmt.Sprintf("process %d is gone", pid), func() bool { return !Alive(pid) })
}

func (w *World) kill(pid int) bool { return w.Signal(pid, syscall.SIGKILL) }

// Processes returns the command line of each living process of the world, by
// id: those in its cgroups, and those with its DRAFTBOX_HOME in their environment.
func (w *World) Processes() map[int]string {
	var ids []string
	for _, root := range slices.Concat(w.cgroups, w.guestCgroups()) {
		for _, group := range groupsIn(root) {
			ids = append(ids, strings.Fields(readOrEmpty(group+"/cgroup.procs"))...)
		}
	}
	// The groups hold everything, where there are any.
	if len(w.cgroups) == 0 {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if strings.Contains("\x00"+readOrEmpty("/proc/"+entry.Name()+"/environ"), "\x00"+paths.HomeVar+"="+w.State+"\x00") {
				ids = append(ids, entry.Name())
			}
		}
	}
	found := map[int]string{}
	for _, id := range ids {
		if pid, err := strconv.Atoi(id); err == nil && pid != os.Getpid() && Alive(pid) {
			found[pid] = commandOf(pid)
		}
	}
	return found
}

// Cgroups lists the groups that the world's Draftbox has made and not removed.
func (w *World) Cgroups() (dirs []string) {
	for _, root := range slices.Concat(w.cgroups, w.guestCgroups()) {
		dirs = append(dirs, groupsIn(root)...)
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return slices.Contains(w.cgroups, dir) })
}

// guestCgroups reads the guest's own record, for v2, where the world has no groups to look in.
func (w *World) guestCgroups() []string {
	var record struct{ Dirs map[string]string }
	if len(w.cgroups) == 0 {
		_ = json.Unmarshal([]byte(readOrEmpty(filepath.Join(w.guestFolder(), "cgroups.json"))), &record)
	}
	return slices.Collect(maps.Values(record.Dirs))
}

// ManagerLog returns the manager's log so far.
func (w *World) ManagerLog() string { return readOrEmpty(w.Paths().Log()) }

// GuestLog returns the guest's log so far.
func (w *World) GuestLog() string { return readOrEmpty(filepath.Join(w.guestFolder(), "log")) }

func (w *World) close() {
	// Deferred, so that a shutdown which fails the test does not end the clean-up.
	defer w.clear(w.guestCgroups())
	if used, _ := os.ReadDir(w.State); len(used) > 0 {
		if result := w.CLI("shutdown").In("/").Env(paths.HomeVar + "=" + w.State).Run(); result.Code != 0 {
			w.t.Errorf("draftbox shutdown: %s", result)
		}
	}
}

func (w *World) clear(guestCgroups []string) {
	w.mu.Lock()
	started := w.started
	w.mu.Unlock()
	// A manager that a test started with `serve` reports to its own stderr.
	reports := []string{}
	for _, p := range started {
		_ = p.cmd.Process.Kill()
		<-p.done
		reports = append(reports, p.Stderr())
	}

	var left map[int]string
	if !poll(exitTime, func() bool { left = w.Processes(); return len(left) == 0 }) {
		w.t.Errorf("processes are left after shutdown: %v", left)
		for pid := range left {
			w.kill(pid)
		}
	}
	groups := w.Cgroups()
	for _, dir := range guestCgroups {
		groups = append(groups, groupsIn(dir)...)
	}
	if len(groups) > 0 {
		w.t.Errorf("cgroups are left after shutdown: %q", groups)
	}
	for _, dir := range w.cgroups {
		var err error
		if !poll(exitTime, func() bool { err = removeGroups(dir); return err == nil }) {
			w.t.Error(err)
		}
	}

	for _, report := range append(reports, w.ManagerLog()) {
		if _, race, found := strings.Cut(report, "WARNING: DATA RACE"); found {
			w.t.Errorf("the manager has a data race:%.8000s", race)
		}
	}
	if w.t.Failed() {
		w.t.Logf("--- the manager's log\n%s\n--- the guest's log\n%s", tail(w.ManagerLog()), tail(w.GuestLog()))
	}
	if err := RemoveAll(w.Dir); err != nil {
		w.t.Error(err)
	}
}

func readOrEmpty(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
