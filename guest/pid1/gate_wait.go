//go:build linux

package pid1

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxWaiting bounds the execs of one sandbox that wait for a verdict.
	maxWaiting = 256
	// lookEvery is how often a process that waits is looked at. Nothing announces its death or its signals.
	lookEvery = 50 * time.Millisecond
	// searchTime is how long a refusal also holds for the same arguments of the same process.
	// Shells and Python go on along PATH whatever the error, and /bin is often /usr/bin.
	searchTime = time.Second
)

type heldExec struct {
	call    seccomp.Call
	verdict chan wire.Verdict
}

type refusal struct {
	argv  [sha256.Size]byte
	errno unix.Errno
	at    time.Time
}

func digest(argv []string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.Join(argv, "\x00")))
}

func (g *gate) hold(call seccomp.Call, q Question, was standing) {
	h := &heldExec{call, make(chan wire.Verdict, 1)}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch last, again := g.refused[call.Pid]; {
	case again && time.Since(last.at) < searchTime && last.argv == digest(q.Argv):
		_ = g.listener.Return(call, last.errno)
	case len(g.waiting) >= maxWaiting:
		g.refuse(call, q, unix.EPERM, fmt.Sprintf("%d commands wait for a decision already", maxWaiting))
	default:
		g.waiting[call.ID] = h
		go g.await(h, q, was)
	}
}

// await asks the guest, and answers the call.
func (g *gate) await(h *heldExec, q Question, was standing) {
	g.locate(h.call.Pid, &q.Exec)
	_ = g.link.send(reply{Question: &q}, nil)
	verdict, answered := g.verdictOn(h)
	if !answered {
		_ = g.link.send(reply{Withdrawn: &q.ID}, nil)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.waiting, q.ID)
	switch {
	case !g.listener.Valid(h.call):
	case !answered:
		g.refuse(h.call, q, unix.EINTR, "")
	case !verdict.Allowed:
		g.refuse(h.call, q, unix.EPERM, verdict.Message)
	default:
		standing{vetted: was.vetted || verdict.Vetted, ticket: max(was.ticket, verdict.Ticket)}.give(h.call.Pid, q.Number)
		_ = g.listener.Continue(h.call)
	}
}

// verdictOn gives up on a process that has died or is told to end.
func (g *gate) verdictOn(h *heldExec) (_ wire.Verdict, answered bool) {
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for {
		select {
		case verdict := <-h.verdict:
			return verdict, true
		case <-look.C:
			if !g.listener.Valid(h.call) || toldToEnd(h.call.Pid) {
				return wire.Verdict{}, false
			}
		}
	}
}

func (g *gate) answer(a answered) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h := g.waiting[a.ID]; h != nil && len(h.verdict) == 0 {
		h.verdict <- a.Verdict
	}
}

// refuse needs the gate's lock.
func (g *gate) refuse(call seccomp.Call, q Question, errno unix.Errno, message string) {
	maps.DeleteFunc(g.refused, func(_ int, r refusal) bool { return time.Since(r.at) >= searchTime })
	g.refused[call.Pid] = refusal{digest(q.Argv), errno, time.Now()}
	if message != "" {
		tell(call.Pid, "draftbox: "+message+"\n")
	}
	_ = g.listener.Return(call, errno)
}

// stuck returns the processes that cannot stop until a verdict comes: those that
// wait for one, and their parents, which may be in vfork.
func (g *gate) stuck() map[int]bool {
	pids := map[int]bool{}
	if g == nil {
		return pids
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, h := range g.waiting {
		s := readStatus(h.call.Pid)
		pids[s.number("Tgid")], pids[s.number("PPid")] = true, true
	}
	return pids
}

// toldToEnd reports whether a thread has such a signal pending. One that has a
// handler, as Ctrl-C has in a shell, does not interrupt a held call.
func toldToEnd(tid int) bool {
	const ending = 1<<(unix.SIGHUP-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGQUIT-1) | 1<<(unix.SIGTERM-1)
	s := readStatus(tid)
	return (s.signals("SigPnd")|s.signals("ShdPnd"))&^s.signals("SigBlk")&ending != 0
}

// tell writes to a thread's standard error, if that takes it at once.
func tell(tid int, text string) {
	process, err := unix.PidfdOpen(readStatus(tid).number("Tgid"), 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	stderr, err := unix.PidfdGetfd(process, unix.Stderr, 0)
	if err != nil {
		return
	}
	defer unix.Close(stderr)
	var st unix.Stat_t
	if unix.Fstat(stderr, &st) != nil {
		return
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		_, _ = unix.Write(stderr, []byte(text))
	case unix.S_IFSOCK:
		_ = unix.Send(stderr, []byte(text), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	default:
		// Opened anew, since O_NONBLOCK on the shared file would reach the process too.
		if own, err := unix.Open(procPath(tid, unix.Stderr, ""), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0); err == nil {
			_, _ = unix.Write(own, []byte(text))
			_ = unix.Close(own)
		}
	}
}
