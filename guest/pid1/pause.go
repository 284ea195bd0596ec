//go:build linux

package pid1

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Pause stops the runs' processes, and returns them in the order that
// [Client.Resume] needs. Those that were stopped already are left out. A process
// that is still in the kernel at the deadline stops as it comes out.
func (c *Client) Pause(within time.Duration) ([]int, error) {
	a, err := c.call(request{Pause: &within}, nil)
	return a.Paused, err
}

// Resume undoes [Client.Pause].
func (c *Client) Resume(paused []int) error {
	_, err := c.call(request{Resume: &paused}, nil)
	return err
}

// pause stops each parent before its children, and they are resumed the other
// way round. So no shell ever sees its job stopped.
func pause(within time.Duration, gate *gate) (paused []int) {
	deadline := time.Now().Add(within)
	met := map[int]bool{}
	// Again, for those that were born meanwhile.
	for known := -1; known < len(met); {
		known = len(met)
		for _, generation := range generations() {
			generation = slices.DeleteFunc(generation, func(pid int) bool {
				old := met[pid]
				met[pid] = true
				return old || still(pid, false) || traced(pid)
			})
			signalAll(generation, unix.SIGSTOP)
			paused = append(paused, generation...)
			waitUntil(time.Until(deadline), func() bool {
				stuck := gate.stuck()
				generation = slices.DeleteFunc(generation, func(pid int) bool { return still(pid, stuck[pid]) })
				return len(generation) == 0
			})
		}
		if time.Now().After(deadline) {
			break
		}
	}
	slices.Reverse(paused)
	return paused
}

// generations groups the processes by their depth, with orphans last. If one of
// those were stopped when the rest of its group exits, the kernel would hang it up.
func generations() (all [][]int) {
	children := map[int][]int{}
	var leaders, orphans []int
	for _, pid := range processes(AllRuns) {
		switch s := readStat(pid); {
		case s.number(statParent) > 1:
			children[s.number(statParent)] = append(children[s.number(statParent)], pid)
		case s.number(statSession) == pid:
			leaders = append(leaders, pid)
		default:
			orphans = append(orphans, pid)
		}
	}
	descend := func(generation []int) {
		for len(generation) > 0 {
			all = append(all, generation)
			var next []int
			for _, pid := range generation {
				next = append(next, children[pid]...)
				delete(children, pid)
			}
			generation = next
		}
	}
	descend(leaders)
	descend(orphans)
	// The parents of these have exited since they were listed.
	for _, parent := range slices.Sorted(maps.Keys(children)) {
		descend(children[parent])
	}
	return all
}

// still reports whether every thread of a process is stopped or dead. If the
// process is stuck at the gate, one in the kernel will do: it stops as it comes out.
func still(pid int, stuck bool) bool {
	states := "TtZX"
	if stuck {
		states += "D"
	}
	return !slices.ContainsFunc(listDir("/proc/"+strconv.Itoa(pid)+"/task"), func(name string) bool {
		tid, _ := strconv.Atoi(name)
		s := readStat(tid)
		return len(s.fields) > 0 && !strings.Contains(states, s.fields[statState])
	})
}

// traced reports whether a debugger would be told of a signal. Such a process is left to it.
func traced(pid int) bool { return readStatus(pid).number("TracerPid") != 0 }
