package sandbox

import (
	"context"
	"crypto/x509"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/egress/swap"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// authorityOf returns the CA of a sandbox that has placeholders.
func (s *Service) authorityOf(r record) (*swap.Authority, error) {
	return s.uplink.seed.Authority(s.Home.CASeed(), r.ID)
}

// caFor returns the certificate that a sandbox is to trust from its next start, or nil if it needs none.
func (s *Service) caFor(r record) ([]byte, error) {
	var names, hosts []string
	for _, g := range r.Secrets {
		if g.Placeholder != "" {
			names = append(names, g.Name)
		}
	}
	if names == nil || r.netMode() == profile.NetNone {
		return nil, nil
	}
	guest, err := s.Machine.Guest(s.ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if !guest.Trusts {
		return nil, errOldGuest("hand over a secret")
	}
	// One that has expired counts too, since it may be stored again while the sandbox runs.
	for _, stored := range s.vault.List() {
		if slices.Contains(names, stored.Name) {
			hosts = append(hosts, stored.Hosts...)
		}
	}
	authority, err := s.authorityOf(r)
	if err != nil {
		return nil, err
	}
	return authority.Certificate(hosts)
}

// swapping is a connection to a host of some placeholders.
type swapping struct {
	swap.Site
	// used holds the names of the secrets that it has asked for.
	used sync.Map
}

// swapFor returns nil for a connection that is only relayed.
func (s *Service) swapFor(b *box, a attempt, link egress.Link, counts *egress.Counts) (*swapping, error) {
	host := a.host
	if a.toHost && s.secretsFor(a.record, host, a.port) == nil {
		host = "127.0.0.1"
	}
	if s.secretsFor(a.record, host, a.port) == nil {
		return nil, nil
	}
	authority, err := s.authorityOf(a.record)
	c := &swapping{Site: swap.Site{Host: host, Port: a.port, Authority: authority, Counts: counts, Sent: &b.network.sent}}
	c.Roots = func() (*x509.CertPool, error) { return s.uplink.roots.Pool(string(a.RootsFile)) }
	c.Redial = func(ctx context.Context) (egress.Link, error) {
		// The address is the one that was judged, and whose leave is watched.
		target := egress.Target{Host: a.host, Port: a.port, Given: []netip.Addr{link.Address.Addr()}}
		if !a.toHost {
			target.Proxy = s.uplink.withLogins(a.Proxy)
		}
		return s.uplink.dialer().Connect(ctx, target)
	}
	c.Secrets = func() (list []swap.Secret) {
		for _, g := range s.secretsFor(a.record, host, a.port) {
			list = append(list, swap.Secret{Name: g.Name, Placeholder: g.Placeholder})
		}
		return list
	}
	c.Value = func(ctx context.Context, name string) (string, error) {
		c.used.Store(name, true)
		valueFor := s.vault.ValueFor
		if s.forwards.Serves(link.Address) {
			valueFor = s.vault.ValueForForward
		}
		value, err := valueFor(ctx, name, host, a.port)
		if err == nil {
			s.secretUsed(a.record, name, a.action())
		}
		return value, err
	}
	c.Rejected = s.secretRejected
	c.Failed = func(why, hint string) { s.noteBlocked(a.record, a.run, *a.refused(why, hint)) }
	return c, err
}

// secretLostError ends a connection, since a stream or a WebSocket would outlive the secret that opened it.
type secretLostError struct{ name string }

func (e secretLostError) Error() string {
	return fmt.Sprintf("the secret %s has expired, was removed, or is no longer for this host", e.name)
}

func (e secretLostError) hint() string {
	return "A person can store it again with `draftbox secret set " + e.name + " --host HOST`."
}

// lapse adds the loss of a secret that was used to the other reasons for a cut.
func (c *swapping) lapse(other func() error) func() error {
	return func() error {
		now := c.Secrets()
		for name := range c.used.Range {
			if !slices.ContainsFunc(now, func(secret swap.Secret) bool { return secret.Name == name }) {
				return secretLostError{name.(string)}
			}
		}
		return other()
	}
}

// rootsFile returns the file of further roots that the owner's environment names.
func rootsFile(hostEnv []string) api.Text {
	for _, entry := range hostEnv {
		if file, ok := strings.CutPrefix(entry, swap.RootsVar+"="); ok && filepath.IsAbs(file) {
			return api.Text(file)
		}
	}
	return ""
}
