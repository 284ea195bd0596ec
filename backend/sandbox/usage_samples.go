package sandbox

import (
	"context"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/history"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// Each is a little short, so that a caller who asks on time gets a new sample.
	sampleEvery = 900 * time.Millisecond
	glanceEvery = 3500 * time.Millisecond

	measureTime = 30 * time.Second
)

// meter is what has been measured of a sandbox. Only a request measures, so
// that a sandbox at which nobody looks costs nothing.
type meter struct {
	ring history.Ring
	// mu is held for each measurement.
	mu sync.Mutex
	// walked is the stopped sandbox whose disk the ring has.
	walked stamp
}

// Samples measures a sandbox, unless that has just been done, and returns its last samples.
func (s *Service) Samples(ctx context.Context, caller auth.Caller, name string) (api.Samples, error) {
	b, err := s.find(caller, auth.Look, name)
	if err == nil {
		err = s.measure(ctx, b, true)
	}
	if err != nil {
		return api.Samples{}, err
	}
	now := time.Now().UTC()
	return api.Samples{Samples: b.meter.ring.Samples(now), Now: now, Limits: b.row().Limits}, nil
}

func (m *meter) due(full bool) bool {
	last, lastFull := m.ring.Last()
	if full {
		return time.Since(lastFull).Abs() >= sampleEvery
	}
	return time.Since(last.Time).Abs() >= glanceEvery
}

// measure adds a sample if one is due, with full one that has the disk.
func (s *Service) measure(ctx context.Context, b *box, full bool) (err error) {
	m := &b.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.due(full) || !s.isOn(b.row()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, measureTime)
	defer cancel()
	stamp, r := b.stamp(), b.row()
	reading, op := history.Reading{Full: full}, wire.SampleSandbox
	if !full {
		op = wire.GlanceSandbox
	}
	switch {
	case r.State == api.Running:
		reading.Start, m.walked.version = b.starts.Load(), 0
		reading.Sample, err = machine.Call(ctx, s.Machine, r.ID, op, r.ID)
		if api.IsCode(err, api.CodeUnsupported) {
			// An older guest serves on until its sandboxes stop.
			reading.Sample, err = machine.Call(ctx, s.Machine, r.ID, wire.SampleSandbox, r.ID)
		}
	case !full || r.State == api.Creating || r.State == api.Removing:
		return nil
	case m.walked == stamp:
		last, _ := m.ring.Last()
		reading.Disk = last.Disk
	default:
		reading.Sample, err = machine.Call(ctx, s.Machine, r.ID, op, r.ID)
		reading.Sample = wire.Sample{Disk: reading.Disk}
	}
	// What was measured while it started or stopped belongs to neither state.
	if b.row().State != r.State || api.IsCode(err, wire.CodeNotRunning) {
		return nil
	} else if err != nil {
		return err
	}
	if r.State != api.Running {
		m.walked = stamp
	}
	reading.Time = time.Now().UTC()
	m.ring.Keep(time.Duration(s.pruning.sampleAge.Load()))
	m.ring.Add(reading)
	return nil
}
