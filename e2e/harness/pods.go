//go:build linux

package harness

import (
	"fmt"
	"slices"
	"strings"
)

// pods is an [outpost] whose sandboxes are spread over pods, which the test sees from their node.
type pods interface {
	pids() []int
	// limiting names a pool that gives each sandbox a pod.
	limiting(w *World) string
}

// LimitingMachine is [World.Machine], or one of its kind that can limit a sandbox's CPU and memory.
func (w *World) LimitingMachine() string {
	if p, ok := w.outpost.(pods); ok {
		return p.limiting(w)
	}
	return w.Machine()
}

// LimitedByPod reports whether a sandbox has no cgroup of its own, so that [World.Control] reads its container's.
func (w *World) LimitedByPod(sandboxID, file string) bool {
	_, ok := w.outpost.(pods)
	return ok && !strings.Contains(w.outpost.controlFile(sandboxID, file), sandboxID)
}

// Controls reports whether one of [World.Tasks] is in the cgroup whose file [World.Control] reads in a pod.
func (w *World) Controls(sandboxID, file string, pid int) bool {
	w.t.Helper()
	members := w.OnMachine(`cat "$(dirname ` + w.outpost.controlFile(sandboxID, file) + `)/cgroup.procs"`).Must()
	return slices.Contains(strings.Fields(members), fmt.Sprint(pid))
}

func podTasks(p pods) map[int]Task {
	tasks := map[int]Task{}
	for _, pid := range p.pids() {
		if state := stateIn(fmt.Sprint("/proc/", pid)); state != 0 && state != 'Z' {
			tasks[pid] = Task{commandOf(pid), state}
		}
	}
	return tasks
}
