package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// turns lets one writer at a time into a folder of the user's, with all that is above and beneath it.
type turns struct {
	mu    sync.Mutex
	taken map[string]turn
	// recovering is held for each rollback, since writers in two folders may find one journal above them both.
	recovering sync.Mutex
}

type turn struct {
	// lineage is the folder and those above it, by identity, since a bind mount gives a folder a second name.
	lineage []os.FileInfo
	ended   chan struct{}
}

func lineageOf(dir string) (lineage []os.FileInfo) {
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			break
		}
		lineage = append(lineage, info)
	}
	return lineage
}

func (t turn) holds(other turn) bool {
	return len(t.lineage) > 0 && slices.ContainsFunc(other.lineage, func(info os.FileInfo) bool { return os.SameFile(t.lineage[0], info) })
}

func nested(a, b string) bool { return within(a, b) || within(b, a) }

func (t *turns) take(dir string) (release func()) {
	mine := turn{lineageOf(dir), make(chan struct{})}
	t.mu.Lock()
	defer t.mu.Unlock()
	for other := t.inTheWay(dir, mine); other != nil; other = t.inTheWay(dir, mine) {
		t.mu.Unlock()
		<-other
		t.mu.Lock()
	}
	if t.taken == nil {
		t.taken = map[string]turn{}
	}
	t.taken[dir] = mine
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.taken, dir)
		close(mine.ended)
	}
}

func (t *turns) inTheWay(dir string, mine turn) chan struct{} {
	for name, other := range t.taken {
		if nested(dir, name) || mine.holds(other) || other.holds(mine) {
			return other.ended
		}
	}
	return nil
}

// takeTurn comes before the look at a folder on which a write to it rests, or two drafts could each find a
// file unchanged, and both write it. It rolls back what a crash left there, and follows the box's lock.
func (s *Service) takeTurn(dir string) (release func(), _ error) {
	release = s.turns.take(dir)
	s.turns.recovering.Lock()
	defer s.turns.recovering.Unlock()
	// Any other folder's journal may be that of an apply under way.
	if err := s.recoverJournals(func(other string) bool { return nested(dir, other) }); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
