package project

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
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

// system is the one whose rules for names and links hold. A disk may have those of Windows anywhere.
func (s spelling) system() hostpath.System {
	if s.windows {
		return hostpath.Windows
	}
	return hostpath.This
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
