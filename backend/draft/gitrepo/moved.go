package gitrepo

import (
	"path"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// movedRepository is where a repository outside a Windows project lies in a sandbox.
const movedRepository = "/repository"

// InSandbox returns where a sandbox has the project, and a repository outside
// it or "". Those are the host's own paths, unless the host is Windows.
func (r Repo) InSandbox(system hostpath.System) (root, external string) {
	if root = r.Root; r.GitDir != "" && r.External() {
		external = r.CommonDir
	}
	if system == hostpath.Windows && root != "" {
		if root = wire.Workspace; external != "" {
			external = movedRepository
		}
	}
	return root, external
}

// Moved rewrites what git has noted of a Windows project, for its sandboxes.
type Moved Repo

// place returns where a sandbox has a path of the host, and beneath which of the two folders.
func (m Moved) place(host string) (top, inside string) {
	root, external := Repo(m).InSandbox(hostpath.Windows)
	// The project first, since its repository may hold it.
	if rest, ok := hostpath.Windows.Rel(m.Root, host); ok {
		return root, path.Join(root, rest)
	} else if rest, ok := hostpath.Windows.Rel(m.CommonDir, host); ok {
		return external, path.Join(external, rest)
	}
	return "", ""
}

// lead returns what must stand for a path that is written in a file of the folder dir, or "" if it can stay.
func (m Moved) lead(dir, written string) string {
	host := hostpath.Windows.Slashes(written)
	relative := !path.IsAbs(host) && !hostpath.Windows.HasVolume(host)
	if relative {
		dir = hostpath.Windows.Slashes(dir)
		// Join would make a share's two slashes one.
		host = dir[:1] + path.Join(dir[1:], host)
	}
	from, _ := m.place(dir)
	if to, inside := m.place(host); !relative || from != to {
		return inside
	}
	return ""
}

// Pointer returns the new content of a .git file, or of a worktree's gitdir
// file, at name beneath the folder base. It is nil where that can stay.
func (m Moved) Pointer(base, name string) []byte {
	dir, last := tree.Split(name)
	prefix := ""
	if last == ".git" {
		prefix = "gitdir: "
	}
	written, err := readPointer(base, name, prefix)
	if err != nil {
		return nil
	}
	// The project's own two are known, however they are spelled.
	if at := strings.TrimSuffix(base+"/"+dir, "/"); at == m.Root && last == ".git" && m.GitDir != "" {
		written = m.GitDir
	} else if rest, _ := hostpath.Windows.Rel(m.GitDir, at); rest == "." {
		written = m.Root + "/.git"
	}
	if inside := m.lead(base+"/"+dir, written); inside != "" {
		return []byte(prefix + inside + "\n")
	}
	return nil
}

// Configs is [Repo.CleanConfigs] for the repository at dir. It also lets git
// see the execute bits and the links that a [Checkout] has brought back.
func (m Moved) Configs(dir string) (map[string][]byte, error) {
	return cleanConfigs(dir, func(name string, c config) (changed bool) {
		for _, s := range c.sections {
			for i := 0; strings.EqualFold(s.name, "core") && !s.hasSub && i < len(s.entries); i++ {
				e, value := &s.entries[i], ""
				switch strings.ToLower(e.key) {
				case "filemode", "symlinks":
					value = "true"
				case "worktree":
					value = m.lead(dir+"/"+path.Dir(name), e.value)
				}
				if value != "" && value != e.value {
					e.value, changed = value, true
				}
			}
		}
		return changed
	})
}
