// Package image keeps root file systems as OCI images, each blob once by its
// digest, and moves them to and from registries and archives. It unpacks
// nothing on the host: [Store.Walk] yields a layer's checked entries.
package image

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// recordFormat is the version of a record, and of the folder that holds the blobs.
const recordFormat = 1

// Where an image came from.
const (
	SourcePull   = "pull"
	SourceImport = "import"
	SourceCommit = "commit"
	SourceSetup  = "setup"
)

// Image is a stored image. Its JSON is part of the database's format, and its slices are shared.
type Image struct {
	// Name is "" once the name has gone to another image.
	Name string `json:"name"`
	// Digest is that of its OCI manifest.
	Digest  string `json:"digest"`
	Arch    string `json:"arch"`
	Variant string `json:"variant,omitempty"`
	Source  string `json:"source"`
	// Layers holds diff ids, lowest first. One may be there twice.
	Layers     []string  `json:"layers"`
	Env        []string  `json:"env,omitempty"`
	Entrypoint []string  `json:"entrypoint,omitempty"`
	Cmd        []string  `json:"cmd,omitempty"`
	WorkingDir string    `json:"working_dir,omitempty"`
	User       string    `json:"user,omitempty"`
	Bytes      int64     `json:"bytes"`
	CreatedAt  time.Time `json:"created_at"`
}

// Layer is one checked layer.
type Layer struct {
	DiffID string `json:"diff_id"`
	Blob   string `json:"blob"`
	Stored int64  `json:"stored"`
	// Bytes and Entries are what it holds once unpacked.
	Bytes   int64 `json:"bytes"`
	Entries int   `json:"entries"`
}

type record struct {
	Format int `json:"v"`
	Image
	Config  string  `json:"config"`
	Content []Layer `json:"content"`
}

// key is its row's. No name starts with an @.
func (r record) key() string {
	if r.Name == "" {
		return "@" + r.Digest
	}
	return r.Name
}

func (r record) blobs() []string {
	digests := []string{r.Digest, r.Config}
	for _, layer := range r.Content {
		digests = append(digests, layer.Blob)
	}
	return digests
}

// Store holds the images of one home, and reads nothing before its first use.
// It calls its funcs with no lock held, and all but Arch may be nil.
type Store struct {
	Dir string
	DB  *store.Store
	// Arch returns the architecture to take where nothing names one.
	Arch func() string
	// InUse names the sandboxes that lie on an image, which then keeps its content.
	InUse func(digest string) []string
	// Room refuses if the disk or its cap cannot take so many more bytes.
	Room func(bytes int64) error
	// Changed hears of each name that is given or removed.
	Changed func(ctx context.Context, event, detail string)

	// loose counts what jobs have written and no record has yet.
	loose atomic.Int64

	mu      sync.Mutex
	records map[string]record
	// pins counts who needs each blob, and pinned how often each ever was.
	pins, pinned map[string]int
	jobs         []*job
	pulls        map[string]*sharedPull
	// fetching holds a channel for each blob that is on its way.
	fetching map[string]chan struct{}
}

// lock takes mu, unless it fails.
func (s *Store) lock() error {
	s.mu.Lock()
	if s.records != nil {
		return nil
	}
	err := s.load()
	if err != nil {
		s.mu.Unlock()
	}
	return err
}

func (s *Store) load() error {
	rows, err := s.DB.ListImages(context.Background())
	if err != nil {
		return err
	}
	records := map[string]record{}
	for _, row := range rows {
		var r record
		if json.Unmarshal(row.Record, &r) != nil || r.Format != recordFormat {
			return api.Errorf(api.CodeUnsupported, "image %s was stored by a newer Draftbox", row.Name).Hintf("Upgrade Draftbox.")
		}
		records[row.Name] = r
	}
	// No job has begun, so a crash left whatever is there.
	if err := os.RemoveAll(s.scratch()); err != nil {
		return err
	}
	s.records, s.pins, s.pinned = records, map[string]int{}, map[string]int{}
	s.pulls, s.fetching = map[string]*sharedPull{}, map[string]chan struct{}{}
	return nil
}

// Get returns the image of that name, in any of its spellings.
func (s *Store) Get(name string) (Image, error) {
	r, err := s.named(name)
	return r.Image, err
}

func (s *Store) named(name string) (record, error) {
	name, err := Canonical(name)
	if err == nil {
		err = s.lock()
	}
	if err != nil {
		return record{}, err
	}
	defer s.mu.Unlock()
	r, ok := s.records[name]
	if !ok {
		return r, errNoImage(name)
	}
	return r, nil
}

func errNoImage(name string) error {
	return api.Errorf(api.CodeNotFound, "there is no image %s", name).
		Hintf("`draftbox image ls` lists them. Get one with `draftbox image pull REF` or `draftbox image import TAR NAME`.")
}

// ByDigest also finds an image that has lost its name, while a sandbox lies on it.
func (s *Store) ByDigest(digest string) (Image, error) {
	r, release, err := s.hold(digest)
	release()
	return r.Image, err
}

// Hold keeps an image's content until release is called. It bridges the time until InUse knows of a new sandbox.
func (s *Store) Hold(digest string) (release func(), err error) {
	_, release, err = s.hold(digest)
	return release, err
}

func (s *Store) hold(digest string) (found record, release func(), err error) {
	if err := s.lock(); err != nil {
		return found, func() {}, err
	}
	defer s.mu.Unlock()
	for _, r := range s.records {
		if r.Digest == digest && (found.Name == "" || r.Name != "" && r.Name < found.Name) {
			found = r
		}
	}
	if found.Digest == "" {
		return found, func() {}, errNoImage(digest)
	}
	return found, s.pin(found.blobs()...), nil
}

// Layer describes the layer with that diff id.
func (s *Store) Layer(diffID string) (Layer, error) {
	layer, release, err := s.holdLayer(func(l Layer) bool { return l.DiffID == diffID })
	release()
	return layer, err
}

func (s *Store) holdLayer(wanted func(Layer) bool) (_ Layer, release func(), _ error) {
	if err := s.lock(); err != nil {
		return Layer{}, func() {}, err
	}
	defer s.mu.Unlock()
	for _, r := range s.records {
		if i := slices.IndexFunc(r.Content, wanted); i >= 0 {
			return r.Content[i], s.pin(r.Content[i].Blob), nil
		}
	}
	return Layer{}, func() {}, api.Errorf(api.CodeNotFound, "a layer of the image is gone").Hintf("Pull or import the image again.")
}

// List returns the images that have names, in the order of those.
func (s *Store) List() (images []Image, _ error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.records)) {
		if !strings.HasPrefix(key, "@") {
			images = append(images, s.records[key].Image)
		}
	}
	return images, nil
}

// Bytes is what all layers take of the disk, each counted once.
func (s *Store) Bytes() int64 {
	if s.lock() != nil {
		return 0
	}
	defer s.mu.Unlock()
	total, seen := s.loose.Load(), map[string]bool{}
	for _, r := range s.records {
		for _, layer := range r.Content {
			if !seen[layer.Blob] {
				total, seen[layer.Blob] = total+layer.Stored, true
			}
		}
	}
	return total
}

// rename takes a name from the image that has it, and gives it to next unless that is nil.
// The former stays, nameless, until [Store.Collect] finds it unused.
func (s *Store) rename(name string, next *record) error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.mu.Unlock()
	var put []record
	if old, ok := s.records[name]; ok && (next == nil || next.Digest != old.Digest) {
		old.Name = ""
		put = append(put, old)
	}
	if next != nil {
		put = append(put, *next)
	}
	return s.write([]string{name}, put)
}

// write needs mu.
func (s *Store) write(drop []string, put []record) error {
	err := s.DB.WriteDurably(func(tx store.Tx) error {
		for _, key := range drop {
			if err := tx.DeleteImage(tx.Ctx, key); err != nil {
				return err
			}
		}
		for _, r := range put {
			encoded, err := json.Marshal(r)
			if err == nil {
				err = tx.PutImage(tx.Ctx, db.PutImageParams{Name: r.key(), Record: encoded})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, key := range drop {
		delete(s.records, key)
	}
	for _, r := range put {
		s.records[r.key()] = r
	}
	return nil
}
