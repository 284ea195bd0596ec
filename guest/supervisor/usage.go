//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// namedRuns is how many runs back a process can be traced to its run's id.
const namedRuns = 4096

func errStopped() error {
	return wire.Errorf(wire.CodeNotRunning, "the sandbox has stopped").Hintf("Start it with `draftbox start`.")
}

func (g *guest) sampleSandbox(_ context.Context, id string) (sample wire.Sample, _ error) {
	s, err := g.sandbox(id, false)
	if err != nil {
		return sample, err
	}
	in := s.running.Load()
	if in == nil {
		sample.Disk, err = s.dir.Usage()
		return sample, err
	}
	if sample, err = in.glance(); err == nil {
		sample.Disk = in.diskInUse()
	}
	return sample, err
}

func (g *guest) glanceSandbox(_ context.Context, id string) (wire.Sample, error) {
	s, err := g.sandbox(id, false)
	if err != nil {
		return wire.Sample{}, err
	}
	if in := s.running.Load(); in != nil {
		return in.glance()
	}
	return wire.Sample{}, nil
}

func (in *instance) glance() (sample wire.Sample, _ error) {
	table, err := in.Table(false)
	if err != nil {
		return sample, errStopped()
	}
	sample = wire.Sample{CPU: table.CPU, Throttled: in.meter.Throttled(), OOMKills: in.meter.OOMKills()}
	in.disk.mu.Lock()
	sample.Disk = max(in.disk.used, 0)
	in.disk.mu.Unlock()
	for _, row := range table.Rows {
		sample.Tasks += row.Threads
		sample.Memory += row.Memory
	}
	// The sum counts shared pages once for each process.
	if exact, ok := in.meter.Memory(); ok {
		sample.Memory = exact
	}
	return sample, nil
}

// diskInUse walks a small sandbox's folder. For a large one, the disk limit's last walk will do.
func (in *instance) diskInUse() int64 {
	d := &in.disk
	d.mu.Lock()
	used, slow := d.used, d.walkTook > 50*time.Millisecond
	d.mu.Unlock()
	if !slow {
		census, _ := in.Census()
		if now, err := in.config.Dir.Usage(); err == nil {
			return now + census.Unlinked
		}
	}
	return max(used, 0)
}

func (g *guest) listProcesses(_ context.Context, id string) (list []wire.Process, _ error) {
	in := g.instance(id)
	if in == nil {
		return nil, nil
	}
	table, err := in.Table(true)
	if err != nil {
		return nil, errStopped()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, row := range table.Rows {
		row.Run, row.Command = in.runIDs[row.Number], in.secrets.values().Args(row.Command)
		list = append(list, row.Process)
	}
	return list, nil
}

func (g *guest) signalProcess(_ context.Context, s wire.ProcessSignal) (wire.Nothing, error) {
	signal, err := signalNamed(s.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	in := g.instance(s.Sandbox)
	if in == nil {
		return wire.Nothing{}, errStopped()
	}
	return wire.Nothing{}, in.SignalProcess(s.PID, signal)
}

func (g *guest) setLimits(_ context.Context, request wire.NewLimits) (wire.Nothing, error) {
	s, err := g.sandbox(request.Sandbox, false)
	if err != nil {
		return wire.Nothing{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.running.Load()
	if in == nil {
		return wire.Nothing{}, g.pod.admit(request.Limits, new(wire.Limits))
	}
	old, l := *in.limits.Load(), request.Limits
	if err := cmp.Or(g.pod.admit(l, &old), in.checkTasksChange(l.Pids)); err != nil {
		return wire.Nothing{}, err
	}
	// On v2 the kernel would kill until the runs fit.
	if used, _ := in.Cgroup.Memory(); l.Memory > 0 && l.Memory < old.Memory && used > l.Memory {
		return wire.Nothing{}, wire.Errorf("limit_too_low", "the sandbox holds %s of memory, which is more than %s", wire.Size(used), wire.Size(l.Memory)).
			Hintf("End some of its processes first; `draftbox ps` lists them.")
	}
	if err := in.Cgroup.Set(cgroup.Limits{CPU: l.CPU, Memory: l.Memory, Pids: l.Pids}); err != nil {
		_ = in.Cgroup.Set(cgroup.Limits{CPU: old.CPU, Memory: old.Memory, Pids: old.Pids})
		return wire.Nothing{}, err
	}
	l.Disk = old.Disk
	in.limits.Store(&l)
	return wire.Nothing{}, nil
}
