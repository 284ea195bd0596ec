package sandbox

import (
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Stats measures what a sandbox uses now.
func (s *Service) Stats(ctx context.Context, caller auth.Caller, name string) (api.Stats, error) {
	b, err := s.find(caller, auth.Look, name)
	if err == nil {
		err = s.wake(caller, b.row())
	}
	if err != nil {
		return api.Stats{}, err
	}
	r := b.row()
	sample, err := machine.Call(ctx, s.Machine, r.ID, wire.SampleSandbox, r.ID)
	return api.Stats{
		Time: time.Now().UTC(), CPUSeconds: sample.CPU.Seconds(), ThrottledSeconds: sample.Throttled.Seconds(),
		MemoryBytes: sample.Memory, Pids: sample.Tasks, DiskBytes: sample.Disk, OOMKills: sample.OOMKills, Limits: r.Limits,
	}, err
}

// Processes lists what lives in a sandbox.
func (s *Service) Processes(ctx context.Context, caller auth.Caller, name string) ([]api.Process, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	if s.isOff(b.row()) {
		return []api.Process{}, nil
	}
	id := b.row().ID
	processes, err := machine.Call(ctx, s.Machine, id, wire.ListProcesses, id)
	list := []api.Process{}
	for _, p := range processes[:min(len(processes), wire.MaxProcesses)] {
		list = append(list, api.Process{
			PID: p.PID, Parent: p.Parent, Run: p.Run, Command: shownCommand(caller, api.Texts(p.Command)), State: p.State,
			Threads: p.Threads, MemoryBytes: p.Memory, CPUSeconds: p.CPU.Seconds(),
		})
	}
	return list, err
}

// SignalProcess sends a signal to one process of a sandbox.
func (s *Service) SignalProcess(ctx context.Context, caller auth.Caller, name string, pid int, signal string) error {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return err
	}
	id := b.row().ID
	_, err = machine.Call(ctx, s.Machine, id, wire.SignalProcess, wire.ProcessSignal{Sandbox: id, PID: pid, Name: signalName(signal)})
	return err
}
