package sandbox

import "sync"

// turns lets one writer at a time into a folder of the user's, with all that is above and beneath it.
type turns struct {
	mu sync.Mutex
	// taken holds, by folder, a channel that is closed at the turn's end.
	taken map[string]chan struct{}
	// recovering is held for each rollback, since writers in two folders may find one journal above them both.
	recovering sync.Mutex
}

func nested(a, b string) bool { return within(a, b) || within(b, a) }

func (t *turns) take(dir string) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other := t.inTheWay(dir); other != nil; other = t.inTheWay(dir) {
		t.mu.Unlock()
		<-other
		t.mu.Lock()
	}
	if t.taken == nil {
		t.taken = map[string]chan struct{}{}
	}
	ended := make(chan struct{})
	t.taken[dir] = ended
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.taken, dir)
		close(ended)
	}
}

func (t *turns) inTheWay(dir string) chan struct{} {
	for other, ended := range t.taken {
		if nested(dir, other) {
			return ended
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
