//go:build unix

package gitrepo

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func (s *scratch) fifo(name string) {
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.RemoveAll(s.path(name)))
	must(s.t, syscall.Mkfifo(s.path(name), 0o600))
}

func TestNothingWaitsOnAFIFO(t *testing.T) {
	for name, refused := range map[string]bool{
		"w/.git": true, "p/.git/worktrees/w": true, "p/.git/worktrees/w/gitdir": true, "p/.git/worktrees/w/commondir": true,
		"p/.git/worktrees/w/index": true, "p/.git/config": true, "p/.git/info/exclude": true,
		"p/.git/info": false, "p/.git/modules": false, "w/.gitignore": false, "w/d": false, "w/d/.git": false,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t)
			s.repo("p")
			s.git("p", "worktree", "add", "-q", "../w")
			s.fifo(name)
			r := s.open("w")
			_, configErr := r.CleanConfigs()
			_, indexErr := r.Tracked()
			ignore := r.Ignore(nil)
			ignore.Ignored("d/f", false)
			if got := r.Unfollowed != "" || configErr != nil || indexErr != nil || ignore.Err() != nil; got != refused {
				t.Errorf("refused is not %v: %q, %v, %v, %v", refused, r.Unfollowed, configErr, indexErr, ignore.Err())
			}
		})
	}
}
