//go:build linux

package hostimage

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	maxEtcFile    = 16 << 20 // a larger file is left out
	maxEtcBytes   = 256 << 20
	maxEtcEntries = 50_000
	maxEtcDepth   = 16
)

// etcCopy fills one folder from the machine's /etc. Its rel arguments are
// relative to that folder.
type etcCopy struct {
	*disk
	out            string
	entries, bytes int
}

// copyFolder fills rel, which exists, from a real folder. parents are the real
// folders being copied above it.
func (c *etcCopy) copyFolder(rel, source string, parents []string) error {
	if err := os.Chmod(path.Join(c.out, rel), 0o755); err != nil {
		return err
	}
	parents = append(parents, source)
	for _, name := range c.list(source) {
		if err := c.copyEntry(path.Join(rel, name), source+"/"+name, parents); err != nil {
			return err
		}
	}
	return nil
}

func (c *etcCopy) copyEntry(rel, source string, parents []string) error {
	allowed, leads := etcRule(rel)
	if !allowed && !leads {
		return nil
	}
	if c.entries++; c.entries > maxEtcEntries || c.bytes > maxEtcBytes || len(parents) > maxEtcDepth {
		return fmt.Errorf("/etc/%s is past the limit of %d entries, %d MiB or %d levels; remove the link or folder that makes it so large",
			rel, maxEtcEntries, maxEtcBytes>>20, maxEtcDepth)
	}
	if allowed && c.lstat(source).isLink() {
		if target := c.linkTarget(rel, source); target != "" {
			return os.Symlink(target, path.Join(c.out, rel))
		}
	}
	source = c.resolve(source)
	if source == "" || !c.public(source) {
		return nil
	}
	n := c.lstat(source)
	if n.isDir() {
		// A link to a folder above would bring in everything, or never end.
		if slices.Contains(sharedFolders, source) || slices.ContainsFunc(parents, func(p string) bool { return within(p, source) }) {
			return nil
		}
		if err := os.Mkdir(path.Join(c.out, rel), 0o755); err != nil {
			return err
		}
		return c.copyFolder(rel, source, parents)
	}
	content, ok := c.read(source, maxEtcFile)
	if ok {
		content, ok = publicContent(rel, content)
	}
	if !ok || !allowed {
		return nil
	}
	c.bytes += len(content)
	if n.mode&0o001 != 0 {
		return c.write(rel, content, 0o755)
	}
	return c.write(rel, content, 0o644)
}

// linkTarget returns a target that works in the sandbox, or "" if the link's
// content has to be copied.
func (c *etcCopy) linkTarget(rel, link string) string {
	// An alternative is a program that cannot run from a copy. Find may bind its toolchain.
	if strings.HasPrefix(rel, "alternatives/") {
		return c.lstat(link).target
	}
	direct := link == "/etc/"+rel
	resolved := c.follow(link, func(hop string) {
		// Links to folders in /etc may be copied as folders, which moves what ".." means.
		direct = direct && visibleInside(hop) && (!within(hop, "/etc") || c.folder(hop) == "" || hop == link)
	})
	switch {
	case !visibleInside(resolved):
		return ""
	case direct:
		return c.lstat(link).target
	}
	return resolved
}

// visibleInside reports whether every sandbox has a real path of the machine's.
func visibleInside(p string) bool {
	if rel, ok := strings.CutPrefix(p, "/etc/"); ok {
		allowed, _ := etcRule(rel)
		return allowed
	}
	return withinAny(p, systemFolders)
}

// public reports whether any user can read a real path, and it is no key store.
func (c *etcCopy) public(p string) bool {
	if c.lstat(p).mode&0o004 == 0 {
		return false
	}
	for ; p != "/" && p != "/etc"; p = path.Dir(p) {
		if n := c.lstat(p); n.isDir() && n.mode&0o001 == 0 || matchesAny(etcDenied, path.Base(p)) {
			return false
		}
	}
	return true
}

func (c *etcCopy) write(rel string, content []byte, mode fs.FileMode) error {
	file := path.Join(c.out, rel)
	if err := os.WriteFile(file, content, mode); err != nil {
		return err
	}
	return os.Chmod(file, mode) // whatever the umask
}

// generate adds the files that do not come from the machine as they are.
func (c *etcCopy) generate() error {
	for name, content := range etcGenerated {
		if err := c.write(name, []byte(content), 0o644); err != nil {
			return err
		}
	}
	if isFolder(c.out + "/maven") {
		var settings mavenSettings
		if file := c.file("/etc/maven/settings.xml"); file != "" && c.public(file) {
			settings = parseMaven(c.text(file))
		}
		if err := c.write("maven/settings.xml", publicMavenSettings(settings.Mirrors), 0o644); err != nil {
			return err
		}
	}
	for _, name := range PerSandbox {
		if err := os.Symlink(PerSandboxDir+"/"+name, c.out+"/"+name); err != nil {
			return err
		}
	}
	return os.Symlink("../proc/self/mounts", c.out+"/mtab")
}
