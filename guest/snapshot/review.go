//go:build linux

package snapshot

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Review saves the writes to the draft for reading, without the content at and
// beneath skip, unless the newest review has the same.
func (s *Store) Review(ctx context.Context, id string, skip []string, live Live) (_ wire.Taken, err error) {
	s.work.Lock()
	defer s.work.Unlock()
	defer func() { err = explain("hold the changes for review", err) }()
	name := id + reviewSuffix
	s.mu.Lock()
	era := s.era
	s.mu.Unlock()
	reviews, err := s.reviews()
	if err != nil || s.has(name) {
		return wire.Taken{Snapshot: id}, err
	}
	a, err := s.attempt(name)
	if err != nil {
		return wire.Taken{}, err
	}
	defer a.close()

	l := look{ctx: ctx, packs: a.packs, earlier: []*manifest{s.seen()}, skip: map[string]bool{gitPart: true}}
	for _, path := range skip {
		l.skip[strings.TrimSuffix(draftPart+"/"+path, "/")] = true
	}
	var newest *manifest
	var newestID string
	if len(reviews) > 0 {
		newestID = slices.MaxFunc(reviews, func(a, b review) int { return cmp.Compare(a.written, b.written) }).id
		if newest, _ = s.load(newestID + reviewSuffix); newest != nil {
			l.earlier = []*manifest{newest, l.earlier[0]}
		}
	}
	m, err := l.walk(a.root, []string{draftPart, gitPart}, live)
	if err != nil {
		return wire.Taken{}, err
	}
	if newest != nil && slices.EqualFunc(newest.nodes, m.nodes, func(a, b node) bool { return a.entry() == b.entry() && a.sameContent(&b) }) {
		s.touch(newestID + reviewSuffix)
		return wire.Taken{Snapshot: newestID}, nil
	}
	err = steps(
		step{"review.manifest", func() error { return m.write(s.path(name + scratchSuffix)) }},
		step{"review.commit", func() error { return s.admit(name, era) }},
	)
	if err != nil {
		return wire.Taken{}, err
	}
	s.touch(name)
	for _, old := range reviews[:max(len(reviews)+1-wire.MaxReviews, 0)] {
		s.remove(old.id + reviewSuffix)
	}
	return wire.Taken{Snapshot: id, Bytes: a.keep(m)}, nil
}

func (s *Store) admit(name string, era int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.era != era {
		return wire.Errorf("draft_changed", "the draft was replaced while it was being read").Hintf("Try again.")
	}
	return os.Rename(s.path(name+scratchSuffix), s.path(name))
}

type review struct {
	id      string
	written int64
	used    time.Time
}

// reviews lists the one used longest ago first. It removes those of an earlier boot, which were never synced.
func (s *Store) reviews() (all []review, _ error) {
	names, err := s.list(reviewSuffix)
	for _, name := range names {
		h, errHeader := readHeader(s.path(name))
		if info, err := os.Stat(s.path(name)); err == nil && errHeader == nil && h.Boot == layer.BootID() {
			all = append(all, review{strings.TrimSuffix(name, reviewSuffix), h.Written, info.ModTime()})
		} else {
			s.remove(name)
		}
	}
	slices.SortFunc(all, func(a, b review) int { return a.used.Compare(b.used) })
	return all, err
}

func (s *Store) touch(name string) { _ = os.Chtimes(s.path(name), time.Time{}, time.Now()) }

func (s *Store) remove(name string) {
	_ = os.Remove(s.path(name))
	s.swept.Store(false)
}

// EndReviews deletes every review. It waits for no other call.
func (s *Store) EndReviews() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.era++
	names, err := s.list(reviewSuffix)
	for _, name := range names {
		err = errors.Join(err, unlessAbsent(os.Remove(s.path(name))))
		s.swept.Store(false)
	}
	return err
}
