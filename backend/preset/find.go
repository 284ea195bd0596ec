package preset

import (
	"os"
	"path/filepath"
	"strings"
)

// MountPoint is where a sandbox has the user's copy of the program.
const MountPoint = "/opt/draftbox/agent"

// Found is the user's copy of a program.
type Found struct {
	// Folder is to be mounted read-only at [MountPoint]. It is "" for a program that every sandbox sees.
	Folder string
	// Path is the program's in the sandbox.
	Path string
}

// Find looks for the program on a Linux host, in known layouts only. It runs nothing.
func (p Preset) Find(u User) (Found, bool) {
	dirs := append(filepath.SplitList(u.getenv("PATH")), filepath.Join(u.home(), ".local/bin"))
	var folders []string
	for _, folder := range p.Program.Folders {
		if folder, err := filepath.EvalSymlinks(u.locate(p, folder)); err == nil && !within(u.home(), folder) {
			folders = append(folders, folder)
		}
	}
	for _, dir := range append(dirs, folders...) {
		if !filepath.IsAbs(dir) {
			continue
		}
		program, err := filepath.EvalSymlinks(filepath.Join(dir, p.Program.Name))
		if err != nil {
			continue
		}
		if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if within(program, "/usr") || within(program, "/nix/store") {
			return Found{Path: program}, true
		}
		known := folders
		// npm keeps a global package's dependencies within it, which other installers do not.
		if prefix, _, ok := strings.Cut(program, "/lib/node_modules/"+p.Program.Npm+"/"); ok && p.Program.Npm != "" {
			known = []string{prefix + "/lib/node_modules/" + p.Program.Npm}
		}
		for _, folder := range known {
			if rest, ok := strings.CutPrefix(program, folder+"/"); ok {
				return Found{Folder: folder, Path: MountPoint + "/" + rest}, true
			}
		}
	}
	return Found{}, false
}
