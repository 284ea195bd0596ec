// Package hostrule spells hosts one way, and matches them against rules such
// as *.example.com:443.
package hostrule

import (
	"net"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Rule allows a host, or the names beneath one.
type Rule struct {
	// Host is normalised, and may start with "*.".
	Host string
	// Port is 0 for any.
	Port uint16
}

// Parse reads HOST, HOST:PORT or HOST:*. The host may start with "*.".
func Parse(text string) (rule Rule, err error) {
	text = strings.TrimSpace(text)
	if strings.ContainsAny(text, "/@") {
		// It is not quoted, since a URL may hold a password.
		return rule, api.Errorf(api.CodeInvalidRequest, "a rule names a host, and not a URL or a range").
			Hintf("Write HOST or HOST:PORT, such as example.com:443 or *.example.com.")
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = text, "*"
	}
	if port != "*" {
		if rule.Port, err = ParsePort(port); err != nil {
			return rule, err
		}
	}
	host, wild := strings.CutPrefix(host, "*.")
	if rule.Host, err = Normalise(host); strings.Contains(host, "*") || wild && IsAddress(rule.Host) {
		return rule, api.Errorf(api.CodeInvalidRequest, "%.80q has a * that does not stand before a domain", text).
			Hintf("Write it as in *.example.com. For every public host, use the network mode public.")
	}
	if wild {
		rule.Host = "*." + rule.Host
	}
	return rule, err
}

// String is HOST:PORT, or HOST:*.
func (r Rule) String() string {
	if r.Port == 0 {
		return net.JoinHostPort(r.Host, "*")
	}
	return Join(r.Host, r.Port)
}

// Covers reports whether r allows all that other does. A wildcard stands for
// one label or more, and never for an address.
func (r Rule) Covers(other Rule) bool {
	if r.Port != 0 && r.Port != other.Port {
		return false
	}
	if domain, wild := strings.CutPrefix(r.Host, "*"); wild {
		return strings.HasSuffix(other.Host, domain) && !IsAddress(other.Host)
	}
	return r.Host == other.Host
}

// Find returns the first of some rules that covers wanted. One that is malformed covers nothing.
func Find(rules []string, wanted Rule) (string, bool) {
	for _, text := range rules {
		if rule, err := Parse(text); err == nil && rule.Covers(wanted) {
			return text, true
		}
	}
	return "", false
}
