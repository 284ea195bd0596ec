//go:build linux

package snapshot

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
)

// Keep deletes every snapshot but these. A sweep frees their space.
func (s *Store) Keep(ids []string) error {
	s.work.Lock()
	defer s.work.Unlock()
	names, err := s.list(snapshotSuffix)
	for _, name := range names {
		if !slices.Contains(ids, strings.TrimSuffix(name, snapshotSuffix)) {
			err = errors.Join(err, os.Remove(s.path(name)))
			s.swept.Store(false)
		}
	}
	return err
}

// Sweep frees what no manifest needs, and what a crash has left. It costs
// nothing if no call has left anything since the last one.
func (s *Store) Sweep() error {
	if s.swept.Swap(true) {
		return nil
	}
	stages, err := s.sweep()
	// These can be large, and their names are never used again.
	for _, name := range stages {
		err = errors.Join(err, os.RemoveAll(s.path(name)))
	}
	// The sandbox may have been removed meanwhile.
	return unlessAbsent(err)
}

func (s *Store) sweep() (stages []string, _ error) {
	s.work.Lock()
	defer s.work.Unlock()
	if _, err := s.reviews(); err != nil {
		return nil, err
	}
	names, err := s.list("")
	if err != nil {
		return nil, err
	}
	live := map[packID][]span{}
	var packs []packID
	for _, name := range names {
		switch {
		case strings.HasSuffix(name, stageSuffix):
			stages = append(stages, name)
		case strings.HasSuffix(name, scratchSuffix):
			_ = os.Remove(s.path(name))
		case strings.HasSuffix(name, packSuffix):
			if id, err := strconv.ParseUint(strings.TrimSuffix(name, packSuffix), 16, 64); err == nil {
				packs = append(packs, packID(id))
			}
		case strings.HasSuffix(name, snapshotSuffix), strings.HasSuffix(name, reviewSuffix):
			h, unread := readHeader(s.path(name))
			err = errors.Join(err, unlessAbsent(unread))
			for id, spans := range h.Uses {
				live[id] = append(live[id], spans...)
			}
		}
	}
	// There is no telling what a manifest that cannot be read needs.
	if err != nil || len(names) == 0 {
		return stages, err
	}
	for id, spans := range live {
		live[id] = merged(spans)
	}
	if err := s.pruneSeen(); err != nil {
		return stages, err
	}
	for _, id := range packs {
		err = errors.Join(err, free(s.path(id.name()), live[id]))
	}
	return stages, err
}

// pruneSeen forgets the files whose content no snapshot holds any longer.
func (s *Store) pruneSeen() error {
	seen, err := readHeader(s.path(seenFile))
	if err != nil {
		return unlessAbsent(os.Remove(s.path(seenFile)))
	}
	names, err := s.list(snapshotSuffix)
	if err != nil {
		return err
	}
	held := map[packID][]span{}
	for _, name := range names {
		h, _ := readHeader(s.path(name))
		for id := range seen.Uses {
			held[id] = merged(append(held[id], h.Uses[id]...))
		}
	}
	for id, spans := range seen.Uses {
		if slices.ContainsFunc(spans, func(used span) bool { return !covers(held[id], used) }) {
			m := newManifest(slices.DeleteFunc(slices.Clone(s.seen().nodes), func(n node) bool { return n.Pack != 0 && !covers(held[n.Pack], n.stored()) }))
			m.Boot = seen.Boot
			return s.setSeen(m, m.write)
		}
	}
	return nil
}

// free gives back all of a pack but the live spans.
func free(path string, live []span) error {
	if len(live) == 0 {
		return os.Remove(path)
	}
	var st unix.Stat_t
	// A fork that shares the pack needs other parts of it.
	if err := unix.Lstat(path, &st); err != nil || st.Nlink > 1 {
		return err
	}
	var dead []span
	needed, from := roundUp(st.Size), int64(0)
	for _, s := range append(live, span{From: roundUp(st.Size)}) {
		if to := s.From &^ (block - 1); from < to {
			dead, needed = append(dead, span{From: from, To: to}), needed-(to-from)
		}
		from = roundUp(s.To)
	}
	if st.Blocks*512 <= needed {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, s := range dead {
		if err := unix.Fallocate(layer.FD(file), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, s.From, s.To-s.From); errors.Is(err, errors.ErrUnsupported) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
