//go:build linux

package hostimage

import (
	"path"
	"slices"
	"strings"
)

// reserved are the folders that the sandbox makes for itself. The machine's
// hold its sockets and secrets.
var reserved = []string{"/etc", "/run", "/proc", "/sys", "/dev"}

// sharedFolders hold many things, so no marker makes one a toolchain.
var sharedFolders = []string{
	"/", "/opt", "/var", "/var/lib", "/var/cache", "/var/tmp", "/var/home", "/home", "/root",
	"/tmp", "/srv", "/mnt", "/media", "/nix", "/nix/var",
}

// markPersonal notes the home and those of its folders that mix many programs'
// files.
func (f *finder) markPersonal() {
	f.personal = append(f.personal, f.home)
	for _, dir := range []string{
		f.home, f.inHome("bin"), f.inHome(".local"), f.inHome(".local/bin"), f.inHome(".config"), f.inHome(".cache"),
		f.dataHome(), f.configHome(),
	} {
		if dir = f.resolve(dir); dir != "" {
			f.personal = append(f.personal, dir)
		}
	}
}

// shared reports whether a real path holds too much to be shown whole.
func (f *finder) shared(p string) bool {
	parent := path.Dir(p)
	return withinAny(p, reserved) || slices.Contains(sharedFolders, p) || parent == "/home" || parent == "/var/home" ||
		slices.ContainsFunc(f.personal, func(dir string) bool { return within(dir, p) })
}

// bound reports whether a real path is visible in the sandbox.
func (f *finder) bound(p string) bool { return withinAny(p, f.img.Binds) }

// bind shows p in the sandbox, under its real name and if possible under the
// given one, and reports whether it did.
func (f *finder) bind(p string) bool {
	resolved := f.resolve(p)
	if resolved == "" || f.shared(resolved) {
		return false
	}
	if n := f.lstat(resolved); !n.isDir() && !n.isFile() {
		return false
	}
	f.addBind(resolved)
	f.reach(p)
	// Scripts and virtualenvs name a toolchain by the home's usual path.
	if home := f.resolve(f.home); home != f.home && within(resolved, home) {
		f.reach(f.home + resolved[len(home):])
	}
	return true
}

func (f *finder) addBind(p string) {
	if !f.bound(p) {
		f.img.Binds = append(slices.DeleteFunc(f.img.Binds, func(b string) bool { return within(b, p) }), p)
	}
}

// reach returns a name that leads in the sandbox to what p is on the machine:
// p itself if links can arrange that, or else its real path, or "" if it is
// not bound.
func (f *finder) reach(p string) string {
	resolved := f.resolve(p)
	if !f.bound(resolved) {
		return ""
	}
	if resolved == p {
		return p
	}
	links, end := f.route(p)
	if end != resolved {
		return resolved
	}
	for _, l := range links {
		if !slices.ContainsFunc(f.img.Links, func(old Link) bool { return old.Path == l.Path }) {
			f.img.Links = append(f.img.Links, l)
		}
	}
	return p
}

// route walks p as the sandbox would, and returns the links that the walk needs
// and where it ends. A link is placed only at the step that enters a bind, so
// the folders above it, such as ~/.cargo, stay the sandbox's own.
func (f *finder) route(p string) (links []Link, end string) {
	at, rest := "/", p
	for hops := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, name)
		if f.bound(next) || path.Dir(next) == "/etc/alternatives" {
			// The sandbox has the machine's own links here.
			n := f.lstat(next)
			if !n.isLink() {
				at = next
				continue
			}
			if hops++; hops > maxLinks {
				return nil, ""
			}
			if rest = n.target + "/" + rest; path.IsAbs(n.target) {
				at = "/"
			}
			continue
		}
		at = next
		if resolved := f.resolve(next); f.bound(resolved) && !within(f.home, next) {
			if withinAny(next, reserved) || within(f.project, next) {
				return nil, ""
			}
			links, at = append(links, Link{Path: next, Target: resolved}), resolved
		}
	}
	return links, at
}

// pruneLinks removes the links that a later bind, or the link to it, brought along.
func (f *finder) pruneLinks() {
	all := slices.Clone(f.img.Links)
	f.img.Links = slices.DeleteFunc(f.img.Links, func(l Link) bool {
		return f.bound(l.Path) || slices.ContainsFunc(all, func(outer Link) bool { return within(path.Dir(l.Path), outer.Path) })
	})
}

// addCache offers the user's folder source at a path beneath the sandbox's home.
func (f *finder) addCache(name, source, at string) {
	source = f.folder(source)
	if source == "" || f.shared(source) || within(f.project, source) {
		return
	}
	// A mount point cannot be made in a read-only bind, through a link or in the draft.
	if f.bound(at) || within(at, f.project) || slices.ContainsFunc(f.img.Links, func(l Link) bool { return within(at, l.Path) }) {
		return
	}
	f.img.Caches = append(f.img.Caches, Cache{Name: name, Source: source, Path: at})
}
