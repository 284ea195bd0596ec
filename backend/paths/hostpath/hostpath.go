// Package hostpath knows how each system spells the paths of the user's
// computer. All but [Real] is a pure function of the system's name.
package hostpath

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// System is Go's name for an operating system.
type System string

// The systems, and the one that this program runs on.
const (
	Linux   System = "linux"
	Mac     System = "darwin"
	Windows System = "windows"

	This = System(runtime.GOOS)
)

// IgnoresCase reports whether the system's usual file system does.
func (s System) IgnoresCase() bool { return s == Mac || s == Windows }

// Slashes is [filepath.ToSlash].
func (s System) Slashes(p string) string {
	if s == Windows {
		return strings.ReplaceAll(p, `\`, "/")
	}
	return p
}

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && 'a' <= p[0]|0x20 && p[0]|0x20 <= 'z'
}

// IsShare reports whether p names another computer or a device. Merely looking
// at such a path makes Windows sign in to its server.
func (s System) IsShare(p string) bool {
	p = s.Slashes(p)
	return s == Windows && (strings.HasPrefix(p, "//") || strings.HasPrefix(p, "/??/"))
}

// HasVolume reports whether p starts with a drive or a share, and so is no path of a sandbox.
func (s System) HasVolume(p string) bool { return s == Windows && hasDrive(p) || s.IsShare(p) }

// Plain drops the prefix by which Windows passes a path on unread.
func (s System) Plain(p string) string {
	if rest, ok := strings.CutPrefix(p, `\\?\UNC\`); ok && s == Windows {
		return `\\` + rest
	}
	if rest, ok := strings.CutPrefix(p, `\\?\`); ok && s == Windows && hasDrive(rest) {
		return rest
	}
	return p
}

// Long spells a clean, absolute path so that it may pass 260 characters.
func (s System) Long(p string) string {
	switch {
	case s != Windows || strings.HasPrefix(p, `\\?\`):
		return p
	case hasDrive(p):
		return `\\?\` + p
	}
	return `\\?\UNC` + strings.TrimPrefix(p, `\`)
}

// Rel returns the way from dir down to p, with slashes, if p is dir or lies
// beneath it. It is "." for dir itself. Both must be clean.
func (s System) Rel(dir, p string) (string, bool) {
	if dir == "" || p == "" {
		return "", false
	}
	rest, more := s.Slashes(s.Plain(p)), true
	for want := range strings.SplitSeq(strings.TrimSuffix(s.Slashes(s.Plain(dir)), "/"), "/") {
		if !more {
			return "", false
		}
		var name string
		if name, rest, more = strings.Cut(rest, "/"); name != want && (!s.IgnoresCase() || !strings.EqualFold(name, want)) {
			return "", false
		}
	}
	if rest == "" {
		return ".", true
	}
	return rest, true
}

// Within reports whether p is dir or lies beneath it.
func (s System) Within(p, dir string) bool {
	_, ok := s.Rel(dir, p)
	return ok
}

// CutMount splits HOST:REST at the first colon that is no drive's.
func (s System) CutMount(mount string) (host, rest string, ok bool) {
	mount = s.Plain(mount)
	drive := 0
	// In c:/src:ro the c is a folder, since a sandbox's path starts with a slash.
	if s == Windows && hasDrive(mount) && (!strings.HasPrefix(mount[2:], "/") || strings.Contains(mount[2:], ":/")) {
		drive = len("C:")
	}
	host, rest, ok = strings.Cut(mount[drive:], ":")
	return mount[:drive] + host, rest, ok
}

// IsSystemFolder reports whether a path without links belongs to the system, and is no project.
func (s System) IsSystemFolder(p string) bool {
	whole, itself := []string{"/etc"}, []string{"/usr", "/usr/bin", "/usr/lib", "/run", "/var"}
	switch s {
	case Mac:
		whole = []string{"/private/etc", "/System", "/bin", "/sbin"}
		itself = []string{"/usr", "/usr/bin", "/usr/lib", "/private", "/private/var", "/Library", "/Applications", "/Volumes"}
	case Windows:
		if !hasDrive(p) {
			return false
		}
		p, whole, itself = p[len("C:"):], []string{"/Windows"}, []string{"/Program Files", "/Program Files (x86)", "/ProgramData", "/Users"}
	}
	return slices.ContainsFunc(whole, func(dir string) bool { return s.Within(p, dir) }) ||
		slices.ContainsFunc(itself, func(dir string) bool { return s.Within(p, dir) && s.Within(dir, p) })
}

// LinkTarget spells for a sandbox the target of the link at a path of a
// project. One that Windows keeps whole, as it does a junction's, becomes
// relative where it stays in the project.
func (s System) LinkTarget(project, link, target string) string {
	rest, inside := s.Rel(project, target)
	if s != Windows || !inside {
		return s.Slashes(target)
	}
	return path.Join(strings.Repeat("../", strings.Count(link, "/")), rest)
}

// SameVariable reports whether two names are those of one variable.
func (s System) SameVariable(a, b string) bool {
	return a == b || s == Windows && strings.EqualFold(a, b)
}
