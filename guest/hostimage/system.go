//go:build linux

package hostimage

import "path"

// systemFolders are the folders that every sandbox gets, where they exist.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}

// nixosPrograms is where NixOS keeps what other systems keep in /usr/bin.
const nixosPrograms = "/run/current-system/sw/bin"

// standardPath follows the user's entries in the sandbox's PATH.
var standardPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", nixosPrograms}

func (f *finder) addSystem() {
	for _, dir := range systemFolders {
		resolved := f.folder(dir)
		if resolved == "" || resolved != dir && f.shared(resolved) {
			continue
		}
		f.addBind(resolved)
		if resolved != dir {
			target := resolved
			if path.Dir(dir) == "/" {
				target = resolved[1:] // as merged-/usr systems spell it
			}
			f.img.Links = append(f.img.Links, Link{Path: dir, Target: target})
		}
	}
}

// Shell returns the shell for a sandbox: preferred, the user's $SHELL, if it
// lies in a system folder and exists, or else bash, or else sh.
func Shell(preferred string) string { return newDisk("").shell(preferred) }

func (d *disk) shell(preferred string) string {
	for _, p := range []string{absolute(preferred), "/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", nixosPrograms + "/bash"} {
		if p != "" && !withinAny(p, systemFolders) {
			// A Nix profile is absent inside, but the folder that it leads to is there.
			p = join(d.folder(path.Dir(p)), path.Base(p))
		}
		program := d.file(p)
		if withinAny(p, systemFolders) && withinAny(program, systemFolders) && d.lstat(program).mode&0o001 != 0 {
			return p
		}
	}
	return "/bin/sh"
}

// Additions returns the machine's paths that the image shows besides the system folders.
func (i Image) Additions() (toolchains, caches []string) {
	for _, bind := range i.Binds {
		if !withinAny(bind, systemFolders) {
			toolchains = append(toolchains, bind)
		}
	}
	for _, cache := range i.Caches {
		caches = append(caches, cache.Source)
	}
	return toolchains, caches
}
