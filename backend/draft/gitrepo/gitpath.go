package gitrepo

import "strings"

// IsGitPath reports whether any component of path is .git on some file system:
// in any case, as NTFS's short name, with trailing dots or spaces, with a
// stream name, or with code points that HFS+ ignores. A backslash separates
// components too. The answer is the same on every system.
func IsGitPath(path string) bool {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimRight(strings.Map(dropIgnorable, name), ". ")
		if strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1") {
			return true
		}
	}
	return false
}

func dropIgnorable(r rune) rune {
	if 0x200c <= r && r <= 0x200f || 0x202a <= r && r <= 0x202e || 0x206a <= r && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}
