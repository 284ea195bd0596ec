package draft

import (
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// selector returns the test of whether a path lies at or beneath one of paths, where "" is all.
func selector(paths []string) func(path string) bool {
	named := map[string]bool{}
	for _, path := range paths {
		named[path] = true
	}
	return func(path string) bool { return named[""] || named[path] || beneathAny(path, named) }
}

func beneathAny(path string, dirs map[string]bool) bool {
	for parent := range tree.Parents(path) {
		if dirs[parent] {
			return true
		}
	}
	return false
}

// parentsOf returns the folders above any of paths.
func parentsOf(paths []string) map[string]bool {
	above := map[string]bool{}
	for _, path := range paths {
		for parent := range tree.Parents(path) {
			above[parent] = true
		}
	}
	return above
}

func pathsOf(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
