package hostrule

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	maxName  = 253
	maxLabel = 63
)

// Normalise returns the one spelling of a host: a name in lower-case ASCII
// without its last dot, or an address in its usual form.
func Normalise(text string) (string, error) {
	if host, ok := normalise(text); ok {
		return host, nil
	}
	return "", api.Errorf(api.CodeInvalidRequest, "%.80q is not a host's name or address", text).
		Hintf("Write a name such as example.com, or an address such as 192.0.2.1 or [2001:db8::1].")
}

func normalise(host string) (string, bool) {
	if len(host) > 4*maxName {
		return "", false
	}
	if strings.Contains(host, ":") {
		if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
			host = host[1 : len(host)-1]
		}
		address, err := netip.ParseAddr(host)
		return address.Unmap().String(), err == nil && address.Zone() == ""
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, err := idna.Lookup.ToASCII(host)
		if err != nil || !utf8.ValidString(host) {
			return "", false
		}
		host = ascii
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	labels := strings.Split(host, ".")
	for _, label := range labels {
		if label == "" || len(label) > maxLabel || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", false
		}
	}
	// C libraries take such a name for an address, whatever DNS would say.
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" ||
		strings.HasPrefix(last, "0x") && strings.Trim(last[2:], "0123456789abcdef") == "" {
		return numeric(labels)
	}
	return host, len(host) <= maxName
}

// numeric reads an IPv4 address as inet_aton does: 127.1, 0x7f.0.0.1, 0177.0.0.1 or 2130706433.
func numeric(parts []string) (string, bool) {
	if len(parts) > 4 {
		return "", false
	}
	var whole uint64
	for i, part := range parts {
		base, bits := 10, 8
		if digits, ok := strings.CutPrefix(part, "0x"); ok {
			part, base = digits, 16
		} else if part[0] == '0' {
			base = 8
		}
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		value, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return "", false
		}
		whole = whole<<bits | value
	}
	return netip.AddrFrom4([4]byte{byte(whole >> 24), byte(whole >> 16), byte(whole >> 8), byte(whole)}).String(), true
}

// ParsePort reads a TCP port.
func ParsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || port == 0 {
		return 0, api.Errorf(api.CodeInvalidRequest, "%.80q is not a port", text).Hintf("Write a number from 1 to 65535.")
	}
	return uint16(port), nil
}

// Join writes HOST:PORT.
func Join(host string, port uint16) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

// IsAddress reports whether a normalised host is an address.
func IsAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}
