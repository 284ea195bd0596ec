package sandbox

// audit records what has no event. By is a caller's id, or "" for the sandbox itself.
func (s *Service) audit(_ record, _, _, _ string) {}
