package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	maxAddresses = 8
	// connectWithin bounds a lookup and all attempts, and attemptWithin each attempt but the last.
	connectWithin = time.Minute
	attemptWithin = 5 * time.Second
)

// Dialer reaches the network of the manager's computer.
type Dialer struct {
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)
	// Dial is given a checked address, or the user's proxy.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Own lists the computer's addresses.
	Own         func() ([]netip.Addr, error)
	ManagerPort func() uint16
}

// SystemDialer returns the real one.
func SystemDialer(managerPort func() uint16) Dialer {
	return Dialer{
		Lookup: func(ctx context.Context, name string) ([]netip.Addr, error) {
			// With its last dot, no search domain can make it another name.
			if strings.Contains(name, ".") {
				name += "."
			}
			return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		},
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		},
		Own: ownAddresses, ManagerPort: managerPort,
	}
}

func ownAddresses() (own []netip.Addr, _ error) {
	all, err := net.InterfaceAddrs()
	for _, one := range all {
		if prefix, err := netip.ParsePrefix(one.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own, err
}

// Target is a host that has been allowed.
type Target struct {
	// Host is normalised.
	Host string
	Port uint16
	// Given replace the lookup. They are the owner's word, and may be guarded ones.
	Given []netip.Addr
	// Granted reports whether a guarded address has leave of its own.
	Granted func(netip.AddrPort) bool
	Proxy   Proxy
}

// Link is a connection that was made.
type Link struct {
	net.Conn
	Address netip.AddrPort
	// ByLeave says that it rests on [Target.Granted].
	ByLeave bool
}

// Connect resolves a host once, and dials the addresses that pass the guard
// until one answers. If none passes, the error is a [*GuardedError].
func (d Dialer) Connect(ctx context.Context, t Target) (Link, error) {
	ctx, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	addresses, err := d.resolve(ctx, t)
	if err != nil {
		return Link{}, err
	}
	var links []Link
	var refusal, failure error
	for _, address := range addresses {
		link := Link{Address: netip.AddrPortFrom(address.Unmap(), t.Port)}
		if guarded := d.guard(link.Address); guarded != nil {
			if link.ByLeave = len(t.Given) == 0; guarded.Final || link.ByLeave && !t.Granted(link.Address) {
				refusal = cmp.Or(refusal, error(guarded))
				continue
			}
		}
		if links = append(links, link); len(links) == maxAddresses {
			break
		}
	}
	for i, link := range links {
		within := attemptWithin
		if i == len(links)-1 {
			within = connectWithin
		}
		attempt, cancel := context.WithTimeout(ctx, within)
		link.Conn, err = t.Proxy.dial(attempt, d, t.Host, link.Address)
		if cancel(); err == nil {
			return link, nil
		}
		failure = cmp.Or(failure, err)
	}
	return Link{}, cmp.Or(failure, refusal)
}

func (d Dialer) resolve(ctx context.Context, t Target) ([]netip.Addr, error) {
	if len(t.Given) > 0 {
		return t.Given, nil
	}
	if address, err := netip.ParseAddr(t.Host); err == nil {
		return []netip.Addr{address}, nil
	}
	addresses, err := d.Lookup(ctx, t.Host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		// The whole of it would tell the sandbox which resolver the user has.
		err = errors.New(dns.Err)
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("cannot look up %s: %w", t.Host, cmp.Or(err, errors.New("it has no address")))
	}
	return addresses, nil
}

// ParseAddHost reads HOST:ADDRESS, or HOST=ADDRESS.
func ParseAddHost(text string) (name string, address netip.Addr, _ error) {
	if i := strings.IndexAny(text, ":="); i >= 0 {
		name, _ = hostrule.Normalise(strings.TrimSpace(text[:i]))
		literal, _ := hostrule.Normalise(strings.TrimSpace(text[i+1:]))
		address, _ = netip.ParseAddr(literal)
	}
	if name == "" || hostrule.IsAddress(name) || !address.IsValid() {
		return "", address, api.Errorf(api.CodeInvalidRequest, "%.80q is not HOST:ADDRESS", text).
			Hintf("Write a name and the address that it stands for, such as db.test:192.0.2.1.")
	}
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return "", address, api.Errorf(api.CodeInvalidRequest, "%s is always the sandbox itself", name).
			Hintf("Choose another name, or reach a port of the host with `draftbox allow %sPORT`.", api.GrantHost)
	}
	return name, address, nil
}

// Given returns the addresses that some HOST:ADDRESS entries give a host.
func Given(entries []string, host string) (addresses []netip.Addr) {
	for _, entry := range entries {
		if name, address, err := ParseAddHost(entry); err == nil && name == host {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
