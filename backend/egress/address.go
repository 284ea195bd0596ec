package egress

import (
	"net/netip"
	"slices"
)

const loopback = "a loopback address"

// guardedRanges are not the public internet. The first that matches names an address.
var guardedRanges = []struct {
	what   string
	ranges []netip.Prefix
}{
	{loopback, prefixes("127.0.0.0/8", "::1/128")},
	{"an unspecified address", prefixes("0.0.0.0/8", "::/128")},
	{"a cloud's metadata address", prefixes("169.254.169.254/32", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::254/128")},
	{"a link-local address", prefixes("169.254.0.0/16", "fe80::/10")},
	{"a private address", prefixes("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "fec0::/10", "64:ff9b:1::/48")},
	{"a multicast address", prefixes("224.0.0.0/4", "ff00::/8")},
	{"an address of the range that sandboxes use for names", prefixes("198.18.0.0/15")},
	{"a reserved address", prefixes("192.0.0.0/24", "240.0.0.0/4", "::/8", "100::/64", "2001::/32")},
}

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// innermost returns the IPv4 address that an IPv6 one stands for, or else the address itself.
func innermost(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	switch b := address.As16(); {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return address
}

// Describe says what kind of guarded address one is, or returns "" for a public one.
func Describe(address netip.Addr) string {
	address = innermost(address)
	for _, kind := range guardedRanges {
		if slices.ContainsFunc(kind.ranges, func(p netip.Prefix) bool { return p.Contains(address) }) {
			return kind.what
		}
	}
	return ""
}

// GuardedError refuses an address.
type GuardedError struct {
	Address netip.AddrPort
	What    string
	// Final says that no grant can allow it.
	Final bool
}

func (e *GuardedError) Error() string { return e.Address.String() + " is " + e.What }

// guard returns nil for an address that needs no leave of its own.
func (d Dialer) guard(target netip.AddrPort) *GuardedError {
	address := innermost(target.Addr())
	what, local := Describe(address), address.IsLoopback() || address.IsUnspecified()
	// Until the manager's port is known, any may be it.
	port := d.ManagerPort()
	managers := port == 0 || port == target.Port()
	if !local && (what == "" || managers) {
		own, err := d.Own()
		if err != nil {
			return &GuardedError{target, "perhaps this computer's own, whose addresses cannot be listed: " + err.Error(), true}
		}
		if local = slices.ContainsFunc(own, func(a netip.Addr) bool { return innermost(a) == address }); local {
			what = "an address of this computer"
		}
	}
	switch {
	case local && managers:
		return &GuardedError{target, "Draftbox's own port", true}
	case what != "":
		return &GuardedError{target, what, false}
	}
	return nil
}
