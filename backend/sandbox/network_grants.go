package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/egress/swap"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// tellGuestWithin keeps a guest that hangs from holding up a grant.
const tellGuestWithin = 10 * time.Second

var errStopped = errors.New("the sandbox stopped")

// boxNetwork is a sandbox's network in memory.
type boxNetwork struct {
	connections egress.Ledger
	sent        swap.Sent

	// mu is held while the guest is told of hostPorts, which it has if told is set.
	mu        sync.Mutex
	hostPorts []uint16
	told      bool
}

func (s *Service) networkSpec(r record) (network wire.Network) {
	if network.Egress = r.netMode() != profile.NetNone; !network.Egress {
		return network
	}
	for _, text := range s.grantsFor(r, api.GrantHost) {
		if port, err := hostrule.ParsePort(text); err == nil {
			network.HostPorts = append(network.HostPorts, port)
		}
	}
	slices.Sort(network.HostPorts)
	network.HostPorts = slices.Compact(network.HostPorts)
	return network
}

// regrantNetwork cuts the connections that have lost their grant, and opens or closes ports of the host. It holds no lock.
func (s *Service) regrantNetwork() {
	var all sync.WaitGroup
	for _, b := range s.boxes() {
		if b.network.connections.Review(); b.row().State == api.Running {
			all.Go(func() { s.tellHostPorts(b) })
		}
	}
	all.Wait()
}

// networkStarted catches up with a grant that came while the sandbox started.
func (s *Service) networkStarted(b *box, with wire.Network) {
	b.network.mu.Lock()
	b.network.hostPorts, b.network.told = with.HostPorts, true
	b.network.mu.Unlock()
	s.tellHostPorts(b)
}

func (s *Service) tellHostPorts(b *box) {
	n, r := &b.network, b.row()
	n.mu.Lock()
	defer n.mu.Unlock()
	wanted := s.networkSpec(r)
	if r.State != api.Running || !wanted.Egress || n.told && slices.Equal(wanted.HostPorts, n.hostPorts) {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, tellGuestWithin)
	defer cancel()
	taken, err := machine.Call(ctx, s.Machine, r.ID, wire.SetHostPorts, wire.HostPorts{Sandbox: r.ID, Ports: wanted.HostPorts})
	n.hostPorts, n.told = wanted.HostPorts, err == nil && len(taken) == 0
	s.warn("open a port of the host in a sandbox", err)
	for _, port := range wanted.HostPorts {
		if slices.Contains(taken, port) {
			s.spawn(func() { s.warn("record a warning", s.warnOfTakenPort(b, port)) })
		}
	}
}

func (s *Service) warnOfTakenPort(b *box, port uint16) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var told record
	told.addWarning("port_taken", "Stop and start the sandbox to let the host's port take its place.", "a process inside listens on port %d, so the host's does not answer there", port)
	if r := b.row(); s.boxByID(r.ID) != b || slices.Contains(r.Warnings, told.Warnings[0]) {
		return nil
	}
	return s.save(b, update{edit: func(r *record) { r.Warnings = slices.Concat(r.Warnings, told.Warnings) }})
}
