package metrics

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

const (
	// maxOwnProfiles is how many of the user's profiles get a label of their own.
	maxOwnProfiles = 16
	maxName        = 64
	// maxDenied keeps a guest from making a counter too large to go on counting.
	maxDenied = 1 << 30
	// noteOOM is a guest's note on a run, also where the command outlived the kill.
	noteOOM = "out_of_memory"
)

var (
	reasons = []string{"exited", "signaled", "timeout", "oom", "disk", "denied"}
	// syscalls are those whose denial tells most.
	syscalls = []string{
		"mount", "umount2", "pivot_root", "chroot", "unshare", "setns", "clone", "ptrace", "process_vm_readv", "process_vm_writev",
		"bpf", "perf_event_open", "userfaultfd", "keyctl", "add_key", "init_module", "finit_module", "kexec_load", "socket", "ioctl",
	}
)

// Profile is the metrics of the sandboxes with one profile.
type Profile struct {
	metrics                     *Metrics
	label                       string
	creates, starts, runTimes   prometheus.Observer
	ooms, connections, commands prometheus.Counter
}

// Of returns the metrics of a profile, whose name may come from any project's file.
func (m *Metrics) Of(name string) *Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.profiles[name] == nil && name != other && !profile.IsBuiltIn(name) {
		if m.ownProfiles < maxOwnProfiles && plain(name) {
			m.ownProfiles++
		} else {
			name = other
		}
	}
	if m.profiles[name] == nil {
		// A series starts at zero, or Prometheus would miss its first rise.
		m.syscalls.WithLabelValues(name, other)
		for _, reason := range reasons {
			m.runs.WithLabelValues(name, reason)
		}
		m.profiles[name] = &Profile{
			metrics: m, label: name,
			creates: m.creates.WithLabelValues(name), starts: m.starts.WithLabelValues(name), runTimes: m.runTimes.WithLabelValues(name),
			ooms: m.ooms.WithLabelValues(name), connections: m.connections.WithLabelValues(name), commands: m.commands.WithLabelValues(name),
		}
	}
	return m.profiles[name]
}

func plain(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && len(name) <= maxName && strings.Trim(name, allowed) == ""
}

// Created records the making of a sandbox.
func (p *Profile) Created(took time.Duration) { p.creates.Observe(took.Seconds()) }

// Started records the start of a sandbox.
func (p *Profile) Started(took time.Duration) { p.starts.Observe(took.Seconds()) }

// BlockedConnection counts one that was refused.
func (p *Profile) BlockedConnection() { p.connections.Inc() }

// BlockedCommand counts one that was refused.
func (p *Profile) BlockedCommand() { p.commands.Inc() }

// Ended records the end of a run.
func (p *Profile) Ended(run api.Run, took time.Duration) {
	p.runTimes.Observe(max(took, 0).Seconds())
	p.metrics.runs.WithLabelValues(p.label, oneOf(reasons, run.Reason)).Inc()
	if run.Reason == "oom" || slices.ContainsFunc(run.Notes, func(note api.Warning) bool { return note.Code == noteOOM }) {
		p.ooms.Inc()
	}
	for _, denial := range run.Denied {
		if !denial.Probe {
			p.metrics.syscalls.WithLabelValues(p.label, oneOf(syscalls, denial.Name)).Add(float64(min(max(denial.Count, 0), maxDenied)))
		}
	}
}
