package project

import (
	"io/fs"
	"os"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

const ownerAll fs.FileMode = 0o700

// reopenFolders lets the rollback into folders that the apply has shut.
func (r *rollback) reopenFolders() {
	for i, m := range r.Moves {
		if m.New.Kind != tree.Dir || m.New.Perm&ownerAll == ownerAll || m.Old.Kind != tree.Dir && !r.holds(madeMark(i)) {
			continue
		}
		if now, _ := r.look(m.Path); now.Kind == tree.Dir && now.Perm == m.New.Perm {
			_ = r.edit(m.Path, func(dir *os.Root, name string) error {
				return dir.Chmod(name, now.Perm|ownerAll|r.inherited(m.Path))
			})
		}
	}
}

// restoreFolders gives folders their old times, and their old modes unless the
// user has chosen another since.
func (r *rollback) restoreFolders() {
	ours := map[string][]fs.FileMode{}
	for i, m := range r.Moves {
		switch {
		case m.Old.Kind != tree.Dir:
		case m.New.Kind == tree.Dir:
			ours[m.Path] = []fs.FileMode{m.New.Perm, m.New.Perm | ownerAll}
		case r.holds(goneMark(i)):
			ours[m.Path] = []fs.FileMode{ownerAll}
		}
	}
	for _, was := range r.Folders[1:] {
		now, _ := r.look(was.Path)
		if now.Kind != tree.Dir {
			continue
		}
		if now.Perm != was.Mode.Perm() && slices.Contains(append(ours[was.Path], was.Mode.Perm()|0o200), now.Perm) {
			r.modes[was.Path] = was.Mode
		}
		r.restoreTime(was)
	}
}

// restored lists the paths that hold what they held, with a new ctime.
func (r *rollback) restored() map[string]tree.Entry {
	restored := map[string]tree.Entry{}
	for _, m := range r.Moves {
		if m.Old.Kind == 0 {
			continue
		}
		now, _ := r.look(m.Path)
		if alike(m.Old, now) && (now.Kind == tree.Dir || now.Inode == m.Old.Inode) && !m.Old.Untouched(now) {
			now.Target = m.Old.Target
			restored[m.Path] = now
		}
	}
	return restored
}
