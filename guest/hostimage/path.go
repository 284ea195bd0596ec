//go:build linux

package hostimage

import (
	"path"
	"slices"
	"strings"
)

// maxEntries is how many distinct PATH entries are examined. The rest are dropped.
const maxEntries = 256

// linkedPrograms are often links from a common folder into a toolchain elsewhere.
var linkedPrograms = []string{"go", "node", "npm", "npx", "python3", "java", "javac", "mvn", "gradle"}

// lonePrograms are toolchain managers that install as one file.
var lonePrograms = []string{"uv", "uvx", "mise", "asdf"}

// addPath binds the toolchains on the user's PATH and works out the sandbox's.
func (f *finder) addPath() {
	var entries []string
	for entry := range strings.SplitSeq(f.vars["PATH"], ":") {
		if dir := absolute(entry); dir != "" {
			entry = dir
		}
		if entry != "" && f.first("entry "+entry) {
			entries = append(entries, entry)
		}
	}
	examined := entries[:min(len(entries), maxEntries)]

	// Bind first, since one entry may lie in the toolchain of a later one.
	ownBin, ownBinUsed := f.inHome(".local/bin"), false
	for _, entry := range examined {
		switch dir := absolute(entry); {
		case dir == "" || slices.Contains(standardPath, dir):
		case dir == ownBin:
			ownBinUsed = f.addLocalBin(dir)
		default:
			f.addToolchain(dir)
		}
	}
	f.addLinked("/usr/local/bin", linkedPrograms)
	f.addLinked("/usr/bin", []string{"java"}) // through /etc/alternatives

	for _, entry := range examined {
		switch dir := absolute(entry); {
		case withinAny(dir, f.fences):
			f.keep(f.inDraft(dir))
		case dir == ownBin && ownBinUsed:
			f.keep(dir)
		case !f.keep(f.reachFolder(dir)):
			f.img.Dropped = append(f.img.Dropped, entry)
		}
	}
	f.img.Dropped = append(f.img.Dropped, entries[len(examined):]...)
	for _, dir := range standardPath {
		f.keep(f.reachFolder(dir))
	}
	for _, rel := range []string{".local/bin", "go/bin", ".cargo/bin"} {
		f.keep(f.inHome(rel))
	}
}

// inDraft respells a path in the project by the name that the draft is mounted at.
func (f *finder) inDraft(p string) string {
	if within(p, f.project) {
		return p
	}
	return path.Join(f.project, strings.TrimPrefix(p, f.fences[1]))
}

func (f *finder) reachFolder(dir string) string {
	if f.folder(dir) == "" {
		return ""
	}
	return f.reach(dir)
}

// keep appends dir to the sandbox's PATH, and reports whether it is there now.
func (f *finder) keep(dir string) bool {
	if dir == "" || strings.Contains(dir, ":") {
		return false
	}
	if !slices.Contains(f.path, dir) {
		f.path = append(f.path, dir)
	}
	return true
}

// which returns the real path of a program on the sandbox's PATH, or "".
func (f *finder) which(name string) string {
	for _, dir := range f.path {
		if p := f.file(dir + "/" + name); f.bound(p) {
			return p
		}
	}
	return ""
}

// addLinked binds the toolchains that the named links in dir lead to, and
// reports whether any of the links works in the sandbox.
func (f *finder) addLinked(dir string, names []string) (found bool) {
	for _, name := range names {
		link := dir + "/" + name
		program := f.file(link)
		if program == "" || path.Dir(program) == f.folder(dir) {
			continue
		}
		f.addToolchain(path.Dir(program))
		found = f.reach(link) == link || found
	}
	return found
}

// addLocalBin brings the known programs of ~/.local/bin. The folder itself also
// holds the user's scripts, and the sandbox has its own.
func (f *finder) addLocalBin(dir string) (found bool) {
	if f.folder(dir) == "" {
		return false
	}
	f.addUvPythons()
	names := slices.Clone(linkedPrograms)
	for _, name := range f.list(dir) {
		if name == "python" || strings.HasPrefix(name, "python3.") {
			names = append(names, name)
		}
		if slices.Contains(lonePrograms, name) && f.isProgram(dir+"/"+name) {
			found = f.bind(dir+"/"+name) || found
		}
	}
	return f.addLinked(dir, names) || found
}

func (f *finder) isProgram(p string) bool {
	p = f.file(p)
	return p != "" && f.lstat(p).mode&0o111 != 0
}
