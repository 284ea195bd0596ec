//go:build linux

package pid1

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// gate stands before each exec. A process can change its arguments once they
// are read, so this is a guard rail and no wall.
type gate struct {
	wire.Gate
	root     string
	link     *link
	listener seccomp.Listener
	// first is the run that is being forked, until its own exec has passed.
	first atomic.Pointer[Command]
	// memory belongs to the listener's goroutine.
	memory memory

	mu sync.Mutex
	// waiting holds the questions that have no answer yet, by the ids of their calls.
	waiting map[uint64]*heldExec
	// refused holds each process's last refusal, for a moment.
	refused map[int]refusal
}

// check answers an exec, or has it asked about. It never waits for the guest.
func (g *gate) check(call seccomp.Call) {
	run, standing := standingOf(call.Pid)
	if c := g.first.Load(); c != nil && c.Run == run && g.first.CompareAndSwap(c, nil) {
		standing.vetted, standing.ungated = c.Vetted, c.Ungated
		standing.give(call.Pid, run)
	} else if !standing.ungated {
		if q, caught := g.inspect(call, g.All && !standing.vetted); caught {
			q.ID, q.Number, q.Ticket = call.ID, run, standing.ticket
			g.hold(call, q, standing)
			return
		}
	}
	_ = g.listener.Continue(call)
}

// inspect reports whether an exec must be judged: with all, any that can work.
func (g *gate) inspect(call seccomp.Call, all bool) (q Question, caught bool) {
	m := &g.memory
	m.open(call.Pid)
	dirFD, pathAt, argvAt := call.ExecArgs()
	q.Vetted = !all
	q.Path = m.text(pathAt, unix.PathMax)
	file := procPath(call.Pid, dirFD, q.Path)
	if m.err == nil && !filepath.IsAbs(q.Path) && dirFD != unix.AT_FDCWD {
		opened, _ := os.Readlink(procPath(call.Pid, dirFD, ""))
		q.Path = filepath.Join(opened, q.Path)
	}
	watches := g.watchesOf(q.Path, m.called(argvAt))
	if m.err == nil && (!all && len(watches) == 0 || !mayRun(file)) {
		return q, false
	}

	size := 0
	for argument := range m.arguments(argvAt) {
		if size += len(argument); size > wire.MaxExecBytes || len(q.Argv) == wire.MaxExecArguments {
			q.Cut = true
		} else {
			q.Argv = append(q.Argv, argument)
		}
		for i, words := range watches {
			if slices.Contains(words, argument) {
				watches[i] = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == argument })
			}
		}
	}
	if m.err != nil {
		// The kernel fails the call by itself for a bad address or size.
		q.Unread = !errors.Is(m.err, unix.EFAULT) && !errors.Is(m.err, unix.E2BIG) && !errors.Is(m.err, unix.ESRCH)
		return q, q.Unread
	}
	return q, all || slices.ContainsFunc(watches, func(words []string) bool { return len(words) == 0 })
}

// watchesOf returns the words of each watch on a program.
func (g *gate) watchesOf(path, called string) (words [][]string) {
	path, called = filepath.Base(path), filepath.Base(called)
	for _, w := range g.Watches {
		if w.Program == "" || w.Program == path || w.Program == called {
			words = append(words, w.Words)
		}
	}
	return words
}

// procPath names for PID 1 what a path means to a process.
func procPath(pid, dirFD int, path string) string {
	own := "/proc/" + strconv.Itoa(pid)
	for _, link := range [][2]string{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, ok := strings.CutPrefix(path, link[0]); ok {
			return own + link[1] + rest
		}
	}
	switch {
	case filepath.IsAbs(path):
		return path
	case dirFD == unix.AT_FDCWD:
		return own + "/cwd/" + path
	case path == "":
		return own + "/fd/" + strconv.Itoa(dirFD)
	}
	return own + "/fd/" + strconv.Itoa(dirFD) + "/" + path
}

// mayRun is false for the misses of a PATH search.
func mayRun(file string) bool {
	var st unix.Stat_t
	if err := unix.Stat(file, &st); err != nil {
		return !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.EACCES)
	}
	return st.Mode&unix.S_IFMT == unix.S_IFREG && st.Mode&0o111 != 0
}

// locate says where a process is.
func (g *gate) locate(pid int, e *wire.Exec) {
	e.Dir, _ = os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	if e.Dir != g.root {
		return
	}
	for _, name := range listDir(g.root) {
		if !strings.HasPrefix(name, ".") {
			e.Visible++
		}
	}
}
