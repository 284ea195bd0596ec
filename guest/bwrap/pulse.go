//go:build linux

package bwrap

import "github.com/draftbox-dev/draftbox/guest/pulse"

// Pulse tells whether anything has happened in a sandbox since a moment. The zero one says that it has.
type Pulse struct {
	sandbox   *Sandbox
	deeds     int64
	processes *pulse.Pulse
}

// Pulse takes one. It leaves out PID 1, which starts and writes nothing unless a run or the guest asks.
func (s *Sandbox) Pulse() Pulse {
	deeds := s.Deeds()
	return Pulse{s, deeds, pulse.Take(s.process.Pid, 1)}
}

// Flat reports whether nothing has.
func (p Pulse) Flat() bool { return p.processes.Flat() && p.sandbox.Deeds() == p.deeds }
