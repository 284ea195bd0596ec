//go:build linux

package pid1

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func listDir(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}

// processes lists the processes of a run, or of [AllRuns].
func processes(run int) (pids []int) {
	for _, name := range listDir("/proc") {
		if pid, err := strconv.Atoi(name); err == nil && pid != 1 && (run == AllRuns || runOf(pid) == run) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func signalAll(pids []int, signal unix.Signal) {
	for _, pid := range pids {
		_ = unix.Kill(pid, signal)
	}
}

func end(run int, grace time.Duration) {
	if run == AllRuns && unix.Kill(-1, 0) != nil {
		return
	}
	if grace > 0 {
		pids := processes(run)
		signalAll(pids, unix.SIGTERM)
		// An interactive shell ignores TERM, and a stopped process holds it.
		signalAll(terminalLeaders(pids), unix.SIGHUP)
		signalAll(pids, unix.SIGCONT)
		if waitUntil(grace, func() bool { return len(processes(run)) == 0 }) {
			return
		}
	}
	// Bounded, since a process stuck in the kernel outlasts any signal.
	waitUntil(10*time.Second, func() bool {
		if run == AllRuns {
			return unix.Kill(-1, unix.SIGKILL) != nil
		}
		pids := freeze(run)
		signalAll(pids, unix.SIGKILL)
		return len(pids) == 0
	})
}

// freeze stops a run's processes until no new one appears. Killing them one by
// one would only make room for a fork bomb's next children.
func freeze(run int) []int {
	stopped := map[int]bool{}
	var pids []int
	for range 100 {
		pids = processes(run)
		known := len(stopped)
		for _, pid := range pids {
			if !stopped[pid] {
				stopped[pid] = true
				// A group is signalled at once, and never spans runs.
				if group, err := unix.Getpgid(pid); err == nil && group > 1 {
					_ = unix.Kill(-group, unix.SIGSTOP)
				}
				_ = unix.Kill(pid, unix.SIGSTOP)
			}
		}
		if len(stopped) == known {
			break
		}
	}
	return pids
}

func terminalLeaders(pids []int) (leaders []int) {
	for _, pid := range pids {
		if s := readStat(pid); s.number(statSession) == pid && s.number(statTerminal) != 0 {
			leaders = append(leaders, pid)
		}
	}
	return leaders
}

// waitUntil polls, since nothing announces the end of a grandchild.
func waitUntil(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func census() *Census {
	c := &Census{Tasks: map[int]int{}}
	seen := map[[2]uint64]bool{}
	for _, pid := range processes(AllRuns) {
		if run := runOf(pid); run != 0 {
			c.Tasks[run] += readStat(pid).number(statThreads)
		}
		dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
		for _, fd := range listDir(dir) {
			var st unix.Stat_t
			if unix.Stat(dir+fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG || st.Nlink > 0 || seen[[2]uint64{st.Dev, st.Ino}] {
				continue
			}
			seen[[2]uint64{st.Dev, st.Ino}] = true
			// What lies in memory counts against the memory limit.
			var fs unix.Statfs_t
			if unix.Statfs(dir+fd, &fs) == nil && fs.Type != unix.TMPFS_MAGIC {
				c.Unlinked += st.Blocks * 512
			}
		}
	}
	return c
}
