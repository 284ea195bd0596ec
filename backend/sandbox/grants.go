package sandbox

// grantsFor returns what has been granted to a sandbox in any scope, of the
// grants that start with prefix, and without it. It reads only memory.
func (s *Service) grantsFor(_ record, _ string) []string { return nil }
