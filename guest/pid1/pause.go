//go:build linux

package pid1

import (
	"bufio"
	"maps"
	"os"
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
func pause(within time.Duration) (paused []int) {
	deadline := time.Now().Add(within)
	met := map[int]bool{}
	// Again, for those that were born meanwhile.
	for known := -1; known < len(met); {
		known = len(met)
		for _, generation := range generations() {
			generation = slices.DeleteFunc(generation, func(pid int) bool {
				old := met[pid]
				met[pid] = true
				return old || still(pid) || traced(pid)
			})
			signalAll(generation, unix.SIGSTOP)
			paused = append(paused, generation...)
			waitUntil(time.Until(deadline), func() bool {
				generation = slices.DeleteFunc(generation, still)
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

// still reports whether every thread of a process is stopped or dead.
func still(pid int) bool {
	return !slices.ContainsFunc(listDir("/proc/"+strconv.Itoa(pid)+"/task"), func(name string) bool {
		tid, _ := strconv.Atoi(name)
		s := readStat(tid)
		return len(s.fields) > 0 && !strings.ContainsAny(s.fields[statState], "TtZX")
	})
}

// traced reports whether a debugger would be told of a signal. Such a process is left to it.
func traced(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, tracer, found := strings.Cut(string(status), "\nTracerPid:\t")
	return found && !strings.HasPrefix(tracer, "0")
}

// Mappings is the files that processes have mapped shared and writable. An
// overlay may show another inode than its upper folder has, so either can match.
type Mappings struct {
	Names  map[string]bool
	Inodes map[uint64]bool
}

// Has reports whether a file may be among them.
func (m Mappings) Has(name string, inode uint64) bool {
	return m.Inodes[inode] || m.Names[strings.ReplaceAll(name, "\n", `\012`)]
}

// Mappings leaves out the processes that have made themselves non-dumpable.
func (c *Client) Mappings() (Mappings, error) {
	a, err := c.call(request{Mappings: &struct{}{}}, nil)
	if err != nil || a.Mappings == nil {
		return Mappings{}, err
	}
	return *a.Mappings, nil
}

// maxMappings keeps the answer within a frame.
const maxMappings = 16384

func mappings() *Mappings {
	m := &Mappings{Names: map[string]bool{}, Inodes: map[uint64]bool{}}
	for _, pid := range processes(AllRuns) {
		file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/maps")
		if err != nil {
			continue
		}
		for lines := bufio.NewScanner(file); lines.Scan() && len(m.Names)+len(m.Inodes) < maxMappings; {
			// Addresses, rights, offset, device, inode and path.
			if f := strings.SplitN(lines.Text(), " ", 6); len(f) == 6 && len(f[1]) == 4 && f[1][1] == 'w' && f[1][3] == 's' {
				inode, _ := strconv.ParseUint(f[4], 10, 64)
				m.Inodes[inode], m.Names[f[5][strings.LastIndexByte(f[5], '/')+1:]] = true, true
			}
		}
		_ = file.Close()
	}
	return m
}
