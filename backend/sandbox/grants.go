package sandbox

import "strings"

// grantsFor returns what has been granted to a sandbox in any scope, of the
// grants that start with prefix, and without it. It reads only memory.
func (s *Service) grantsFor(r record, prefix string) (granted []string) {
	for _, g := range s.desk.Grants() {
		if rest, ok := strings.CutPrefix(g.Text(), prefix); ok && g.HoldsFor(r.ID, r.Project) {
			granted = append(granted, rest)
		}
	}
	return granted
}
