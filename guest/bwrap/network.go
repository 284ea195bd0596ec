//go:build linux

package bwrap

import (
	"github.com/draftbox-dev/draftbox/guest/netns"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// openNetwork opens the doors that spec asks for. Nothing runs inside yet.
func (s *Sandbox) openNetwork(spec wire.Network) error {
	s.Net = netns.New(s.Network)
	if spec.Egress {
		warning, err := s.Net.OpenEgress()
		if err != nil {
			return err
		}
		if warning != nil {
			s.Notes = append(s.Notes, *warning)
		}
	}
	taken, err := s.Net.SetHostPorts(spec.HostPorts)
	for _, port := range taken {
		s.Notes = append(s.Notes, *wire.Errorf("port_taken", "the host's port %d is left out, since the sandbox's own network uses that number", port).
			Hintf("Serve it on another port."))
	}
	return err
}
