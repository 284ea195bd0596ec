package frozen

// isLocked is false, since locks here stop no reader.
func isLocked(error) bool { return false }
