//go:build linux

package supervisor

import (
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The exit codes that Draftbox gives.
const (
	exitTimeout       = 124
	exitFailed        = 125
	exitNotExecutable = 126
	exitNotFound      = 127
	exitSignal        = 128
	exitKilled        = exitSignal + int(unix.SIGKILL)
)

// termGrace is the time between TERM and KILL.
const termGrace = 2 * time.Second

// cause is why Draftbox ends a run. The zero cause is the run's own end.
type cause struct {
	grace time.Duration
	// reason and exitCode replace the command's own, where they are set.
	reason   string
	exitCode int
	note     *wire.Error
	// unstarted marks the end of a held run, whose command never ran.
	unstarted bool
}

var (
	causeKilled  = cause{grace: termGrace, note: wire.Errorf(wire.NoteKilled, "the run was killed").Hintf("That follows `draftbox kill`, or the end of the client that started it.")}
	causeStopped = cause{grace: termGrace, note: wire.Errorf(wire.NoteStopped, "the sandbox was stopped").Hintf("The next `draftbox exec` starts it again.")}
	causeRemoved = cause{note: wire.Errorf("removed", "the sandbox was removed").Hintf("Make another with `draftbox create`.")}
	causeDied    = cause{note: wire.Errorf("sandbox_died", "the sandbox's first process died").Hintf("The draft is kept, and the next `draftbox exec` starts it again.")}
	// A command that catches TERM and exits with 0 has still not done its work.
	causeEvicted = cause{grace: termGrace, reason: wire.Signaled, exitCode: exitKilled,
		note: wire.Errorf(noteLost, "the run was lost: its pod was evicted or deleted").
			Hintf("All that it wrote is synced, and is kept if the pod's volume is. Run the command again.")}
)

const noteLost = "run_lost"

func causeTimeout(limit time.Duration) cause {
	return cause{grace: termGrace, reason: wire.Timeout, exitCode: exitTimeout,
		note: wire.Errorf("timeout", "timeout: the run was ended after %s", limit).Hintf("Raise --timeout.")}
}

func causeLifetime(limit time.Duration) cause {
	return cause{grace: termGrace, reason: wire.Timeout, exitCode: exitTimeout,
		note: wire.Errorf("lifetime", "timeout: the sandbox was stopped after its lifetime of %s", limit).
			Hintf("Raise `lifetime` in the profile.")}
}

func causeDisk(note *wire.Error) cause {
	return cause{reason: wire.Disk, exitCode: exitKilled, note: note}
}

func causeLogFailed(err error) cause {
	return causeDisk(wire.Errorf("disk_full", "the run's output cannot be stored: %v", err).Hintf("Free some disk space."))
}

func lostEnding() wire.Ending {
	return wire.Ending{ExitCode: exitKilled, Reason: wire.Signaled, Signal: "KILL", EndedAt: time.Now().UnixNano(), Notes: []wire.Error{
		*wire.Errorf(noteLost, "the run was lost when the guest or the machine stopped").Hintf("The draft is kept. Run the command again."),
	}}
}

// failedStart turns the command's own failure to start into an ending, as a
// shell would.
func failedStart(err error) (wire.Ending, bool) {
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return wire.Ending{}, false
	}
	ending := wire.Ending{Reason: wire.Exited, EndedAt: time.Now().UnixNano(), Notes: []wire.Error{*failure}}
	switch failure.Code {
	case pid1.CodeNotFound:
		ending.ExitCode = exitNotFound
	case pid1.CodeNotExecutable:
		ending.ExitCode, ending.Reason = exitNotExecutable, wire.Denied
	case pid1.CodeNoProcesses:
		ending.ExitCode, ending.Reason = exitFailed, wire.Denied
	default:
		return ending, false
	}
	return ending, true
}

// counters are the cgroup's counts of what its limits have done.
type counters struct {
	oomKills, forksRefused int64
	tasks                  int
	// crowded takes the place of forksRefused under RLIMIT_NPROC.
	crowded bool
}

func (in *instance) counters() (c counters) {
	c.oomKills = in.oomKills()
	if in.maxTasks() > 0 {
		c.tasks, c.crowded = in.crowding()
	} else {
		c.tasks, c.forksRefused = in.Cgroup.Pids()
	}
	return c
}

// judge finds the reason for an exit.
func (r *run) judge(exit pid1.Exit) wire.Ending {
	e := wire.Ending{
		ExitCode: exit.Status.ExitStatus(), Reason: wire.Exited, EndedAt: time.Now().UnixNano(),
		OutputBytes: r.log.Size(), Denials: exit.Denials, Notes: r.notes,
	}
	e.Notes = append(e.Notes, r.gating.notes()...)
	cause := *r.cause.Load()
	if exit.Status.Signaled() && !cause.unstarted {
		signal := exit.Status.Signal()
		e.ExitCode, e.Reason, e.Signal = exitSignal+int(signal), wire.Signaled, strings.TrimPrefix(unix.SignalName(signal), "SIG")
	}
	if note := r.refused.Load(); note != nil {
		e.Notes = append(e.Notes, *note)
	}
	limits, after := r.in.limits.Load(), r.in.counters()
	if after.forksRefused > r.before.forksRefused || after.crowded && e.ExitCode != 0 && cause.note == nil {
		e.Notes = append(e.Notes, *wire.Errorf("process_limit", "the sandbox hit its limit of %d processes", limits.Pids).Hintf("Raise --pids."))
	}

	var outOfMemory *wire.Error
	if after.oomKills > r.before.oomKills && !cause.unstarted {
		outOfMemory = r.in.noteOutOfMemory(e.ExitCode)
	}
	if outOfMemory != nil {
		e.Notes = append(e.Notes, *outOfMemory)
		// The count is the whole sandbox's, so another run's kill must not be taken for this one's.
		if cause.note == nil && (e.ExitCode == exitKilled || e.ExitCode != 0 && len(r.in.liveRuns()) == 1) {
			cause.reason, cause.exitCode = wire.OOM, exitKilled
		}
	}
	if cause.reason == "" {
		r.in.enforceDisk(e.ExitCode != 0)
		if note := r.overDisk.Load(); note != nil {
			cause = causeDisk(note)
		} else if e.ExitCode == exitSignal+int(unix.SIGXFSZ) && limits.Disk > 0 {
			cause = causeDisk(noteDiskLimit(limits.Disk))
		}
	}
	if cause.reason != "" {
		e.Reason, e.ExitCode = cause.reason, cause.exitCode
	}
	if cause.reason == wire.Signaled && e.Signal == "" {
		e.Signal = "TERM"
	}
	if cause.note != nil {
		e.Notes = append(e.Notes, *cause.note)
	}
	return e
}

// clearLeftovers makes room when the background processes of an ended run,
// such as a fork bomb's, are pressing against the limit.
func (in *instance) clearLeftovers(now counters) []wire.Error {
	limit := in.limits.Load().Pids
	if now.forksRefused == in.forksRefused && !now.crowded || now.tasks < limit/2 {
		return nil
	}
	in.forksRefused = now.forksRefused
	census, _ := in.Census()
	live := in.liveRuns()
	for number, tasks := range census.Tasks {
		if tasks >= limit/2 && !slices.ContainsFunc(live, func(r *run) bool { return r.number == number }) && in.End(number, 0) == nil {
			return []wire.Error{*wire.Errorf("leftovers_ended", "ended %d processes that an earlier run had left at the limit of %d processes", tasks, limit).
				Hintf("Raise --pids if they were wanted.")}
		}
	}
	return nil
}
