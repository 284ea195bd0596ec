package paths

import "path/filepath"

// NextLock is held by the manager that takes [Home.Lock] next.
func (h Home) NextLock() string { return filepath.Join(h.State, "manager.next") }

// ManagerVersion holds the version of the manager that has [Home.Lock].
func (h Home) ManagerVersion() string { return filepath.Join(h.State, "manager.version") }
