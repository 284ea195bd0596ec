//go:build linux

package hostimage

import (
	"net/url"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// maxBrackets bounds how deeply a TOML file can nest. One with more is ignored.
const maxBrackets = 2000

// publicURL returns an address without its user, password, query and fragment,
// or "" if it is not understood. The rest is left as spelled, because caches
// are keyed by it.
func publicURL(raw string) string {
	raw = strings.TrimSpace(raw)
	u, err := url.Parse(raw)
	scheme, rest, ok := strings.Cut(raw, "://")
	if err != nil || !ok || u.Opaque != "" || u.Scheme == "" || strings.ContainsAny(raw, " \"") || strings.Contains(raw, "${") {
		return ""
	}
	end := strings.IndexAny(rest+"/", "/?#")
	host, tail := rest[:end], rest[end:]
	// An unescaped slash in a password would make its start look like the host.
	if strings.Count(tail, "@") != strings.Count(tail, "/@") || u.User == nil && u.Port() != "" && strings.HasPrefix(tail, "/@") {
		return ""
	}
	if i := strings.IndexAny(tail, "?#"); i >= 0 {
		tail = tail[:i]
	}
	if _, hasPassword := u.User.Password(); hasPassword || u.Scheme != "ssh" {
		host = host[strings.LastIndexByte(host, '@')+1:]
	}
	return scheme + "://" + host + tail
}

// holdsCredentials reports whether text has an address with a secret in it, or
// git's setting for sending one.
func holdsCredentials(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if scheme, rest, ok := strings.Cut(word, "://"); ok {
			host, _, _ := strings.Cut(rest, "/")
			user, _, hasUser := strings.Cut(host, "@")
			if hasUser && (!strings.HasSuffix(scheme, "ssh") || strings.Contains(user, ":")) || strings.Contains(rest, "?") {
				return true
			}
		}
	}
	return strings.Contains(strings.ToLower(text), "extraheader")
}

// decodeTOML reports whether text held a document.
func decodeTOML(text string, into any) bool {
	return text != "" && strings.Count(text, "[")+strings.Count(text, "{") <= maxBrackets &&
		toml.Unmarshal([]byte(text), into) == nil
}

// assignments calls set for each "name = value" line.
func assignments(text string, set func(name, value string)) {
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
}

// expandHome turns a path from a settings file into an absolute one, or "".
func (f *finder) expandHome(p string) string {
	for _, prefix := range []string{"~/", "${HOME}/", "${user.home}/", "${env.HOME}/"} {
		if rest, ok := strings.CutPrefix(p, prefix); ok {
			return absolute(f.inHome(rest))
		}
	}
	return absolute(p)
}
