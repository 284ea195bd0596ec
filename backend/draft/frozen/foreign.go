package frozen

import (
	"io/fs"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// asOnLinux gives what was found in a folder the names, modes and links that git knows it by.
func (s *survey) asOnLinux(dir string, found []node) {
	for i := 0; s.checkout.System != hostpath.Linux && i < len(found); i++ {
		name := s.checkout.Name(dir, found[i].name)
		found[i] = nodeOf(name, s.checkout.Entry(found[i].entry(tree.Join(dir, name))))
	}
}

// describe looks again at a file of the scan.
func (s *survey) describe(file hostFile, path, name string) (node, error) {
	n, err := file.describe(name)
	n.perm = s.permOf(path, &n)
	return n, err
}

func (s *survey) permOf(path string, n *node) fs.FileMode { return s.checkout.Perm(n.entry(path)) }

// configsOf returns what takes the place of the configs of a repository in the source.
func (s *survey) configsOf(repository string) (map[string][]byte, error) {
	dir := filepath.Join(s.dir, repository)
	if s.checkout.System == hostpath.Windows {
		return gitrepo.Moved(s.repo).Configs(dir)
	}
	return gitrepo.Repo{CommonDir: dir}.CleanConfigs()
}

// movePointers lets the worktrees of a Windows project and their repositories find each other in a sandbox.
func (s *survey) movePointers() {
	if s.checkout.System != hostpath.Windows {
		return
	}
	_ = s.root.walk("", func(path string, n *node) error {
		if n.kind == tree.File && (n.name == ".git" || n.name == "gitdir" && s.inRepository(path)) {
			if content := gitrepo.Moved(s.repo).Pointer(s.dir, path); content != nil {
				s.replaced[path], n.size = content, int64(len(content))
			}
		}
		return nil
	})
}
