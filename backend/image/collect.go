package image

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// pin keeps blobs from being collected. It needs mu, and release takes it.
func (s *Store) pin(digests ...string) (release func()) {
	for _, digest := range digests {
		s.pins[digest]++
		s.pinned[digest]++
	}
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, digest := range digests {
			if s.pins[digest]--; s.pins[digest] == 0 {
				delete(s.pins, digest)
			}
		}
	})
}

func (s *Store) users(digest string) []string {
	if s.InUse == nil {
		return nil
	}
	return s.InUse(digest)
}

func (s *Store) changed(ctx context.Context, event string, image Image) {
	if s.Changed != nil {
		s.Changed(ctx, event, image.Name+" "+image.Digest)
	}
}

// Remove takes a name away, and the content with its last name. It refuses that while a sandbox lies on the image.
func (s *Store) Remove(ctx context.Context, name string) error {
	image, err := s.Get(name)
	if err != nil {
		return err
	}
	all, err := s.List()
	if err != nil {
		return err
	}
	last := !slices.ContainsFunc(all, func(other Image) bool { return other.Digest == image.Digest && other.Name != image.Name })
	if users := s.users(image.Digest); last && len(users) > 0 {
		return api.Errorf(api.CodeConflict, "image %s is used by %.300s", image.Name, strings.Join(users, ", ")).
			Hintf("Remove its sandboxes first, with `draftbox rm NAME`.")
	}
	if err := s.rename(image.Name, nil); err != nil {
		return err
	}
	s.changed(ctx, api.EventImageRemoved, image)
	return s.Collect()
}

// Collect deletes what no name, sandbox or transfer needs.
func (s *Store) Collect() error {
	if err := s.lock(); err != nil {
		return err
	}
	nameless := map[string]int{}
	for _, r := range s.records {
		if r.Name == "" && s.pins[r.Digest] == 0 {
			nameless[r.Digest] = s.pinned[r.Digest]
		}
	}
	s.mu.Unlock()
	for digest := range nameless {
		if len(s.users(digest)) > 0 {
			delete(nameless, digest)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	var drop []string
	for digest, pinned := range nameless {
		// One that was held meanwhile may have gained a sandbox.
		if s.pinned[digest] == pinned {
			drop = append(drop, "@"+digest)
		}
	}
	if len(drop) > 0 {
		if err := s.write(drop, nil); err != nil {
			return err
		}
	}
	return s.sweep()
}

// sweep needs mu.
func (s *Store) sweep() error {
	files, err := os.ReadDir(s.blobDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	needed := map[string]bool{}
	for _, r := range s.records {
		for _, digest := range r.blobs() {
			needed[digest] = true
		}
	}
	for _, file := range files {
		if digest := "sha256:" + file.Name(); isDigest(digest) && !needed[digest] && s.pins[digest] == 0 {
			err = errors.Join(err, os.Remove(s.path(digest)))
		}
	}
	return err
}
