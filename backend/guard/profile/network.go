package profile

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

const maxHostLength = 253

var netModes = choice{
	what:    "network mode",
	words:   []string{NetNone, NetListed, NetAsk, NetPublic},
	aliases: map[string]string{"deny-all": NetNone, "allow-egress": NetPublic},
}

var hostPattern = regexp.MustCompile(`^(\*\.)?[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*$`)

// ParseNet reads a network mode: none, listed, ask or public.
func ParseNet(s string) (string, error) { return netModes.parse(s) }

// ParseAllow reads HOST[:PORT], where HOST is a name, "*." and a name, or an
// address. It returns the entry in lower case and without a trailing dot.
func ParseAllow(s string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(s))
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		return "", badValue("%s is a URL, not a host", quote(s)).Hintf("did you mean %s?", quote(host))
	}
	host, port, err := net.SplitHostPort(text)
	hasPort := err == nil
	if !hasPort {
		host = text
		if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
			host = host[1 : len(host)-1]
		}
	}
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		host = addr.String()
	} else if host == "*" {
		return "", badValue("%s names every host", quote(s)).Hintf("list hosts, or use the network mode public")
	} else if len(host) > maxHostLength || !hostPattern.MatchString(host) {
		return "", badValue("%s is not a host", quote(s)).Hintf("write HOST or HOST:PORT in ASCII, such as example.com or *.example.com:443")
	}
	if !hasPort {
		return host, nil
	}
	n, err := strconv.ParseUint(port, 10, 16)
	if err != nil || n == 0 {
		return "", badValue("%s has a bad port", quote(s)).Hintf("write a port from 1 to 65535")
	}
	return net.JoinHostPort(host, strconv.FormatUint(n, 10)), nil
}

// hostCovers reports whether the allow entry wide admits all that entry does.
func hostCovers(wide, entry string) bool {
	suffix, isWildcard := strings.CutPrefix(wide, "*")
	return wide == entry || isWildcard && strings.HasSuffix(entry, suffix)
}
