//go:build linux

package hostimage

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

const nobodyID = 65534

// Identity returns a sandbox's passwd, group, hosts and hostname, each with its
// bare name as Path. Characters that would add a field or a line are replaced.
func Identity(user string, uid, gid int, home, hostname string) []File {
	user = cmp.Or(plainName(user, 32), "user")
	hostname = cmp.Or(plainName(hostname, 64), "sandbox")
	home = cmp.Or(strings.Map(func(r rune) rune {
		if r == ':' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, home), "/")

	// The user comes first, since look-ups take the first match.
	passwd := fmt.Sprintf("%s:x:%d:%d::%s:%s\n", user, uid, gid, home, Shell(""))
	group := fmt.Sprintf("%s:x:%d:\n", user, gid)
	for _, other := range []struct {
		name string
		id   int
	}{{"root", 0}, {"nobody", nobodyID}} {
		if other.name != user && other.id != uid {
			passwd += fmt.Sprintf("%s:x:%d:%[2]d::/:/bin/false\n", other.name, other.id)
		}
		if other.name != user && other.id != gid {
			group += fmt.Sprintf("%s:x:%d:\n", other.name, other.id)
		}
	}
	return []File{
		{Path: "passwd", Content: []byte(passwd)},
		{Path: "group", Content: []byte(group)},
		{Path: "hosts", Content: []byte("127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n127.0.1.1\t" + hostname + "\n")},
		{Path: "hostname", Content: []byte(hostname + "\n")},
	}
}

// plainName makes s one word of at most limit bytes. It drops a leading dash,
// which in passwd excludes a user.
func plainName(s string, limit int) string {
	s = strings.TrimLeft(strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._@", r)) {
			return r
		}
		return '-'
	}, s), "-")
	return s[:min(len(s), limit)]
}
