//go:build linux

package snapshot

import "os"

// attempt is a snapshot or a review that is being made. It needs the store's work lock.
type attempt struct {
	store *Store
	name  string
	// root is the sandbox's folder.
	root  *os.File
	packs *packs
	kept  bool
}

func (s *Store) attempt(name string) (*attempt, error) {
	root, err := s.enter()
	if err != nil {
		return nil, err
	}
	return &attempt{store: s, name: name, root: root, packs: s.packs(s.floor)}, nil
}

// keep follows the commit of m, and returns what that holds and no other does. The rest of its pack is left to a sweep.
func (a *attempt) keep(m *manifest) (bytes int64) {
	a.kept = true
	a.store.remember(a.name, m)
	for _, used := range m.Uses[a.packs.id] {
		bytes += used.To - used.From
	}
	if bytes < a.packs.copied {
		a.store.swept.Store(false)
	}
	if info, err := os.Stat(a.store.path(a.name)); err == nil {
		bytes += info.Size()
	}
	return bytes
}

// close removes what was written, unless it is kept.
func (a *attempt) close() {
	defer a.root.Close()
	defer a.packs.close()
	if a.kept {
		return
	}
	_ = os.Remove(a.store.path(a.name + scratchSuffix))
	if unlessAbsent(os.Remove(a.store.path(a.name))) == nil && a.packs.file != nil {
		_ = os.Remove(a.packs.file.Name())
	}
}
