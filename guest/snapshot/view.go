//go:build linux

package snapshot

import (
	"crypto/sha256"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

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
	if isReview && (errors.Is(err, errDamaged) || err == nil && m.Boot != layer.BootID()) {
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
