package gitrepo

import (
	"regexp"
	"slices"
	"strings"
)

// clean frees c of credentials, and reports whether it held any.
func (c *config) clean() bool {
	// Comments are never written out, so it is enough to notice them.
	found := slices.ContainsFunc(c.comments, commentHasCredential)
	replace := func(s *string, with string) {
		found = found || *s != with
		*s = with
	}
	for i := range c.sections {
		s := &c.sections[i]
		replace(&s.sub, cleanURLs(s.sub))
		kept := s.entries[:0]
		for _, e := range s.entries {
			if isCredential(s.kind(), strings.ToLower(e.key)) {
				found = true
				continue
			}
			if strings.EqualFold(e.key, "proxy") && !strings.Contains(e.value, "://") {
				// A proxy may be written without a scheme.
				replace(&e.value, e.value[strings.LastIndexByte(e.value, '@')+1:])
			}
			replace(&e.value, cleanURLs(e.value))
			kept = append(kept, e)
		}
		s.entries = kept
	}
	return found
}

// kind is the section's name in lower case, without an old-style [name.subsection].
func (s section) kind() string {
	name, _, _ := strings.Cut(s.name, ".")
	return strings.ToLower(name)
}

func isCredential(section, key string) bool {
	switch section {
	case "credential":
		return true
	case "http":
		ssl := strings.TrimPrefix(key, "proxy")
		if key == "extraheader" || key == "cookiefile" || strings.HasPrefix(ssl, "sslkey") || strings.HasPrefix(ssl, "sslcert") {
			return true
		}
	}
	return key == "pass" || key == "smtppass" || containsAny(key, "token", "password", "passwd", "secret", "apikey", "api-key")
}

// commentHasCredential finds settings that were commented out.
func commentHasCredential(comment string) bool {
	key, _, isSetting := strings.Cut(comment, "=")
	return cleanURLs(comment) != comment || isSetting && isCredential("http", strings.ToLower(strings.Trim(key, "#; \t")))
}

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(s, w) })
}

// userinfoPattern matches a scheme, then all up to the authority's last "@".
// Its second branch takes a password with an unescaped "/" or space, which
// cannot be mistaken for a port.
var userinfoPattern = regexp.MustCompile(`([A-Za-z][A-Za-z0-9+.-]*)://([^/\s]*|[^/\s:@\[]*:[0-9]*[^0-9/\s@][^@\n]*)@`)

// cleanURLs removes the password from each URL in s, and from HTTP and FTP
// URLs the user as well, since that is where tokens go.
func cleanURLs(s string) string {
	if !strings.Contains(s, "://") || !strings.Contains(s, "@") {
		return s
	}
	return userinfoPattern.ReplaceAllStringFunc(s, func(match string) string {
		scheme, userinfo, _ := strings.Cut(strings.TrimSuffix(match, "@"), "://")
		if containsAny(strings.ToLower(scheme), "http", "ftp") {
			return scheme + "://"
		}
		user, _, _ := strings.Cut(userinfo, ":")
		return scheme + "://" + user + "@"
	})
}
