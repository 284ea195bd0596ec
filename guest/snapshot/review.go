//go:build linux

package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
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
	root, err := s.enter()
	if err != nil {
		return wire.Taken{}, err
	}
	defer root.Close()
	packs := s.packs(s.floor)
	defer packs.close()
	kept := false
	defer func() { s.settle(packs, name, kept) }()

	l := look{ctx: ctx, packs: packs, earlier: []*manifest{s.seen()}, skip: map[string]bool{gitPart: true}}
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
	m, err := l.walk(root, []string{draftPart, gitPart}, live)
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
	if kept = err == nil; !kept {
		return wire.Taken{}, err
	}
	s.touch(name)
	s.remember(name, m)
	for _, old := range reviews[:max(len(reviews)+1-wire.MaxReviews, 0)] {
		s.remove(old.id + reviewSuffix)
	}
	return wire.Taken{Snapshot: id, Bytes: s.added(name, m, packs)}, nil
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
		if info, err := os.Stat(s.path(name)); err == nil && errHeader == nil && h.Boot == boot() {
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

// entry describes a node as a scan of the draft does. It has no Kind for one that is no part of that.
func (n *node) entry() tree.Entry {
	part, path, beneath := strings.Cut(n.Path, "/")
	if !beneath || part == layer.Home {
		return tree.Entry{}
	} else if part == gitPart {
		path = ".git/" + path
	}
	e := layer.Describe(path, unix.Stat_t{Mode: n.Mode, Size: n.Size, Ino: n.Inode, Mtim: n.modified(), Ctim: unix.NsecToTimespec(n.Changed)})
	e.Target, e.Opaque = n.Target, e.Kind == tree.Dir && n.Attrs[layer.OpaqueAttr] == "y"
	return e
}

// View reads the draft of one snapshot or review, as [layer.Dir] reads the present one.
type View struct {
	store    *Store
	id, name string
	manifest *manifest
}

// View finds a snapshot or a review.
func (s *Store) View(id string) (*View, error) {
	name := id + snapshotSuffix
	isReview := !s.has(name)
	if isReview {
		name = id + reviewSuffix
		s.touch(name)
	}
	m, err := s.load(name)
	if isReview && (errors.Is(err, errDamaged) || err == nil && m.Boot != boot()) {
		err = errNone(id)
	}
	return &View{s, id, name, m}, explain("read the snapshot", err)
}

// Scan lists the writes to the draft, parents first.
func (v *View) Scan(yield func(tree.Entry) error) error {
	for i := range v.manifest.nodes {
		if e := v.manifest.nodes[i].entry(); e.Kind != 0 {
			if err := yield(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read copies a file to w. It fails unless the file is as scanned.
func (v *View) Read(scanned tree.Entry, w io.Writer) error {
	n := v.manifest.index().byPath[draftPart+"/"+scanned.Path]
	if n == nil || !n.is(unix.S_IFREG) || n.Skipped || !scanned.Untouched(n.entry()) {
		return wire.Errorf("draft_changed", "the snapshot or review does not hold this version of %q", scanned.Path).Hintf("Look at the changes again.")
	}
	packs := v.store.packs(0)
	defer packs.close()
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	_, err := io.CopyBuffer(w, io.NewSectionReader(content{packs, n}, 0, n.Size), buf[:])
	// Content is freed only after its manifest has gone, and then reads as zeros.
	if !v.store.has(v.name) {
		return errNone(v.id)
	}
	return explain("read the snapshot", err)
}

// Hash returns the SHA-256 of a file, or nil if it cannot be read.
func (v *View) Hash(path string) []byte {
	hash := sha256.New()
	if n := v.manifest.index().byPath[draftPart+"/"+path]; n == nil || v.Read(n.entry(), hash) != nil {
		return nil
	}
	return hash.Sum(nil)
}
