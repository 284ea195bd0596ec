//go:build linux

package pid1

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

type initProcess struct {
	link   *link
	forker *forker
	// born wakes the reaper when it had no children left.
	born chan struct{}

	mu sync.Mutex
	// leaders holds the run of each first process that has not exited.
	leaders map[int]int

	denials    denials
	plainChmod bool
	restraint  restraint
	// boundsTasks is [Setup.BoundsTasks].
	boundsTasks bool
	// gate is nil in a sandbox without command rules.
	gate *gate
	// held belongs to the goroutine that receives requests.
	held map[int]heldRun
}

// Main serves the guest until it hangs up.
func Main() error {
	if os.Getpid() != 1 {
		return errors.New("this command is only for the inside of a sandbox")
	}
	if err := harden(); err != nil {
		return err
	}
	link, err := newLink(os.NewFile(ControlFD, "guest"))
	if err != nil {
		return err
	}
	p := &initProcess{link: link, born: make(chan struct{}, 1), leaders: map[int]int{}, held: map[int]heldRun{}}
	go p.reap()
	for {
		var r request
		fds, err := link.receive(&r)
		if errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
			return nil
		} else if err != nil {
			return err
		}
		if r.End != nil {
			p.endHeld(*r.End)
		}
		if r.End != nil || r.File != nil || r.Census != nil || r.Table != nil || r.Pause != nil || r.Mappings != nil || r.Socket != nil {
			go p.answer(r, fds)
		} else {
			p.answer(r, fds)
		}
		if p.forker != nil {
			p.forker.collector.nudge()
		}
	}
}

func (p *initProcess) answer(r request, received []int) {
	a := reply{Seq: r.Seq}
	var fds []int
	var err error
	switch {
	case r.Setup != nil:
		err = p.setup(*r.Setup, received)
	case r.Spawn != nil:
		fds, err = p.spawn(*r.Spawn)
	case r.File != nil:
		fds, err = r.File.perform(received)
	case r.Signal != nil:
		p.signalHeld(r.Signal.Run, r.Signal.Signal)
		p.signal(*r.Signal)
	case r.Release != nil:
		err = p.release(*r.Release)
	case r.Answer != nil:
		p.gate.answer(*r.Answer)
	case r.End != nil:
		end(r.End.Run, r.End.Grace)
	case r.Table != nil:
		a.Table = table(r.Table.Commands)
	case r.Kill != nil:
		err = r.Kill.send()
	case r.Census != nil:
		a.Census = census()
	case r.Pause != nil:
		a.Paused = pause(*r.Pause, p.gate)
	case r.Resume != nil:
		signalAll(*r.Resume, unix.SIGCONT)
	case r.Mappings != nil:
		a.Mappings = mappings()
	case r.Network != nil:
		fds, err = openNetwork()
	case r.Socket != nil:
		a.Owner = socketOwner(*r.Socket)
	case r.Denials != nil:
		a.Denials = p.denials.peek(*r.Denials)
	}
	if err != nil {
		a.Error = wire.AsError(err)
	}
	_ = p.link.send(a, fds)
	closeAll(fds)
}

// harden puts PID 1 out of reach of the runs, which have the same uid.
func harden() error {
	// Not PR_SET_NAME, which would name only this thread.
	_ = os.WriteFile("/proc/self/comm", []byte("draftbox-init"), 0)
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("make PID 1 non-dumpable: %w", err)
	}
	// bwrap passes on whatever it inherited.
	if err := unix.CloseRange(ControlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("seal inherited descriptors: %w", err)
	}
	unix.Umask(0o022)
	return deafen()
}

func (p *initProcess) setup(s Setup, cgroups []int) error {
	p.plainChmod, p.boundsTasks = s.PlainChmod, s.BoundsTasks
	if s.RunsDieFirst {
		if err := p.restraint.openScore(); err != nil {
			return err
		}
	}
	limits := map[int]uint64{unix.RLIMIT_CORE: 0}
	if s.MaxFileSize > 0 {
		limits[unix.RLIMIT_FSIZE] = uint64(s.MaxFileSize)
	}
	for resource, value := range limits {
		var old unix.Rlimit
		if err := unix.Getrlimit(resource, &old); err != nil {
			return err
		}
		value = min(value, old.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("set resource limit %d: %w", resource, err)
		}
	}
	forker, listener, err := startForker(s, cgroups)
	if err != nil {
		return err
	}
	p.forker = forker
	if !s.Gate.IsZero() {
		p.gate = &gate{Gate: s.Gate, root: s.Root, link: p.link, listener: listener, waiting: map[uint64]*heldExec{}, refused: map[int]refusal{}}
	}
	go p.supervise(listener)
	return nil
}

func (p *initProcess) signal(s signalRun) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for pid, run := range p.leaders {
		if run == s.Run {
			_ = unix.Kill(-pid, s.Signal)
		}
	}
}

// reap collects every process, since orphans come to PID 1.
func (p *initProcess) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			<-p.born
		}
		if err != nil {
			continue
		}
		if status.Stopped() {
			// A run made PID 1 its tracer, with PTRACE_TRACEME.
			_ = unix.Kill(pid, unix.SIGKILL)
			continue
		}
		p.mu.Lock()
		run, leader := p.leaders[pid]
		delete(p.leaders, pid)
		p.mu.Unlock()
		if leader {
			_ = p.link.send(reply{Exit: &Exit{Run: run, Status: status, Denials: p.denials.take(run)}}, nil)
		}
	}
}
