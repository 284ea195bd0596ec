package project

import (
	"errors"
	"os"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// spelling says which names a file system takes for one, and which it refuses.
type spelling struct {
	ignoresCase, ignoresForm bool
	// windows stands for reserved names and characters, and for short aliases.
	windows bool
}

// loosest takes for one all names that any host does.
var loosest = spelling{ignoresCase: true, ignoresForm: true, windows: true}

// abilities is what a project's file system was seen to do.
type abilities struct {
	spelling
	exchanges bool
}

func probe(staging *os.Root) (abilities, error) {
	const plain, composed, decomposed = "probe", "probe-\u00e9", "probe-e\u0301"
	if err := errors.Join(staging.WriteFile(plain, nil, 0o600), staging.WriteFile(composed, nil, 0o600)); err != nil {
		return abilities{}, err
	}
	finds := func(name string) bool {
		_, err := staging.Lstat(name)
		return err == nil
	}
	can := abilities{spelling: spelling{
		ignoresCase: finds(strings.ToUpper(plain)),
		ignoresForm: finds(decomposed),
		windows:     runtime.GOOS == "windows" || finds(plain+"."),
	}}
	// A driver that ignored the flag would rename instead.
	can.exchanges = exchange(staging, plain, staging, composed) == nil && finds(plain)
	return can, nil
}

// key is the same for two names that are one.
func (s spelling) key(name string) string {
	if s.windows {
		name = strings.TrimRight(name, ". ")
	}
	if !utf8.ValidString(name) {
		return name
	}
	if s.ignoresForm {
		name = norm.NFD.String(name)
	}
	if s.ignoresForm && s.ignoresCase {
		// HFS+ and ext4 skip the invisible formatting characters.
		name = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return r
		}, name)
	}
	if s.ignoresCase {
		name = cases.Fold().String(name)
	}
	return name
}

var (
	deviceName = regexp.MustCompile(`(?is)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?$`)
	shortAlias = regexp.MustCompile(`^[^. ]{1,6}~[0-9]{1,6}(\.[^. ]{1,3})?$`)
)

// objection says why a name cannot be made, if it cannot.
func (s spelling) objection(name string) string {
	switch {
	case !s.windows:
		return ""
	case !utf8.ValidString(name):
		return "is not Unicode"
	case strings.ContainsAny(name, `<>:"\|?*`) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		return `holds a control character or one of < > : " \ | ? *`
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return "ends in a dot or a space"
	case deviceName.MatchString(name):
		return "is the name of a device"
	case shortAlias.MatchString(name):
		return "may be the short alias of another name"
	}
	return ""
}

// touches reports whether path could lead into a .git or the staging folder on any host.
func touches(path, staging string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if key := loosest.key(name); key == ".git" || key == loosest.key(staging) {
			return true
		}
	}
	return false
}
