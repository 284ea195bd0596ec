//go:build linux

package pid1

import (
	"slices"

	"golang.org/x/sys/unix"
)

// heldRun has its terminal or pipes, and no process yet.
type heldRun struct {
	Command
	stdio []int
}

type releaseRun struct {
	Run    int
	Vetted bool
}

// Release starts the command of a held run, unless that has ended. If the
// command cannot start, the run stays held.
func (c *Client) Release(run int, vetted bool) error {
	_, err := c.call(request{Release: &releaseRun{run, vetted}}, nil)
	return err
}

func (p *initProcess) release(r releaseRun) error {
	h, ok := p.held[r.Run]
	if !ok {
		return nil
	}
	h.Vetted = r.Vetted
	path, err := lookPath(h.Command)
	if err == nil {
		err = p.start(path, h.Command, h.stdio)
	}
	if err == nil {
		delete(p.held, r.Run)
		closeAll(h.stdio)
	}
	return err
}

func (p *initProcess) endHeld(e endRun) {
	signal := unix.SIGKILL
	if e.Grace > 0 {
		signal = unix.SIGTERM
	}
	p.signalHeld(e.Run, signal)
}

// signalHeld ends a held run, or each for [AllRuns], as the signal would end a process.
func (p *initProcess) signalHeld(run int, signal unix.Signal) {
	if slices.Contains([]unix.Signal{
		unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH, unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU,
	}, signal) {
		return
	}
	for number, h := range p.held {
		if run == AllRuns || run == number {
			delete(p.held, number)
			closeAll(h.stdio)
			_ = p.link.send(reply{Exit: &Exit{Run: number, Status: unix.WaitStatus(signal)}}, nil)
		}
	}
}
