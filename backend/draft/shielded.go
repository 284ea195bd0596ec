package draft

import "github.com/draftbox-dev/draftbox/guest/tree"

// Shielded returns the test for the paths that not even promote touches: those
// of [Live.Barred], less what git only ignores.
func (l Live) Shielded() func(path string, isDir bool) bool {
	r := l.rules()
	return func(path string, isDir bool) bool {
		for parent := range tree.Parents(path) {
			if r.hides(parent, true) {
				return true
			}
		}
		return r.isGit(path) || r.hides(path, isDir)
	}
}
