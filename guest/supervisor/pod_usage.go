//go:build linux

package supervisor

import (
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// podMeter reads from the pod's cgroup what a sandbox has no cgroup for.
type podMeter struct {
	pod        *pod
	own, whole cgroup.Meter
	// running counts the guest's instances. A fork shares even a sole sandbox's pod.
	running *atomic.Int32
	// The pod's counts when the sandbox started.
	kills     int64
	throttled time.Duration
}

// meter returns what measures a sandbox that has just started in own.
func (g *guest) meter(own cgroup.Meter) cgroup.Meter {
	if g.pod == nil {
		return own
	}
	whole := g.pod.Enclosure.Meter()
	return podMeter{g.pod, own, whole, &g.running, whole.OOMKills(), whole.Throttled()}
}

func (m podMeter) alone() bool { return m.pod.Sole && m.running.Load() <= 1 }

func (m podMeter) Memory() (int64, bool) {
	if m.pod.lacks("memory") && m.alone() {
		return m.whole.Memory()
	}
	return m.own.Memory()
}

func (m podMeter) Throttled() time.Duration {
	if m.pod.lacks("cpu") && m.pod.Sole {
		return m.whole.Throttled() - m.throttled
	}
	return m.own.Throttled()
}

func (m podMeter) OOMKills() int64 {
	if m.pod.lacks("memory") && m.pod.Sole {
		return m.whole.OOMKills() - m.kills
	}
	return m.own.OOMKills()
}

// oomKills counts the kills that may have been in the sandbox.
func (in *instance) oomKills() int64 {
	if in.pod.lacks("memory") {
		return in.pod.Enclosure.Meter().OOMKills()
	}
	return in.meter.OOMKills()
}

// noteOutOfMemory follows a rise of oomKills. It is nil where the kill was most likely in another sandbox.
func (in *instance) noteOutOfMemory(exitCode int) *wire.Error {
	const code, killed = "out_of_memory", "out of memory: a process was killed"
	m, _ := in.meter.(podMeter)
	switch room := in.pod.room().Memory; {
	case !in.pod.lacks("memory"):
		return wire.Errorf(code, killed+" at the limit of %s", wire.Size(in.limits.Load().Memory)).Hintf("Raise --mem.")
	case m.alone() && room > 0:
		return wire.Errorf(code, killed+" at the limit of %s", wire.Size(room)).Hintf("Make a new sandbox with a higher --mem.")
	case exitCode != exitKilled && !m.alone():
		return nil
	}
	const hint = "Run less in one pod, or add the machine with a higher --mem."
	if limit := in.pod.Enclosure.Tightest().Memory; limit > 0 {
		return wire.Errorf(code, killed+" at the limit of %s, which all in the pod share", wire.Size(limit)).Hintf(hint)
	}
	return wire.Errorf(code, killed+" when the node had none left").Hintf(hint)
}

// maxTasks is the limit on processes, where PID 1 is to enforce it.
func (in *instance) maxTasks() int {
	if !in.pod.boundsTasks() {
		return 0
	}
	return in.limits.Load().Pids
}

// crowding counts the tasks under RLIMIT_NPROC. The kernel keeps no count of the forks that it
// refuses, so a sandbox is taken to be at its limit within a few tasks of it.
func (in *instance) crowding() (tasks int, full bool) {
	table, _ := in.Table(false)
	for _, row := range table.Rows {
		tasks += row.Threads
	}
	limit := in.maxTasks()
	return tasks, tasks >= limit-min(limit/4, 8)
}

// checkTasksChange refuses what RLIMIT_NPROC cannot do: it is set when a run starts.
func (in *instance) checkTasksChange(pids int) error {
	if in.pod.boundsTasks() && pids != in.limits.Load().Pids && (len(in.liveRuns()) > 0 || in.busy()) {
		return wire.Errorf("limit_unenforceable", "in a pod, the limit on processes cannot change while the sandbox has any").
			Hintf("Wait for them, or end them with `draftbox stop`, and try again.")
	}
	return nil
}
