// Package mirror keeps a host folder the same as a draft, both ways.
//
// Each side is compared with a record of what the two last agreed on. A path
// that the record lacks was never in the folder, so holding one back can never
// be read as deleting it.
package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// The limits of a mirror.
const (
	MaxPaths = 200_000
	MaxFile  = 64 << 20
	MaxTotal = 4 << 30
)

const (
	recordFormat = 1
	recordName   = ".record"
	stagedName   = ".staged"
	// replacedName holds the user's versions of the files that the draft has since changed.
	replacedName = ".replaced"
)

// Rule says why a path is not mirrored, or "". An everyday one is not worth a word when the draft has it.
type Rule func(path string, isDir bool) (reason string, everyday bool)

// Draft is one look at a draft. Nothing in it is trusted.
type Draft interface {
	Children(dir string) ([]tree.Entry, error)
	Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error)
	// Hash is a file's SHA-256.
	Hash(ctx context.Context, file tree.Entry) ([]byte, error)
	// Stamp differs once a file has been written to. It is "" where that is not sure.
	Stamp(file tree.Entry) string
	// Withholds says why a file or a link must not reach the host, or "".
	Withholds(ctx context.Context, e tree.Entry) string
}

// Writer changes a draft. Each call is given the entry that was seen there, and
// leaves a file alone that is no longer so.
type Writer interface {
	Put(ctx context.Context, seen Seen, e tree.Entry, content []byte) error
	// Remove takes folders after what they hold, and leaves those that are not empty.
	Remove(ctx context.Context, seen []Seen) error
}

// Seen is what a draft had at a path. It has no Kind where it had nothing.
type Seen struct {
	tree.Entry
	Hash []byte
}

// ErrChanged is how a [Writer] says that the draft has moved on.
var ErrChanged = errors.New("it changed a moment ago")

// state is what two sides must share to agree.
type state struct {
	Kind   tree.Kind `json:"kind"`
	Exec   bool      `json:"exec,omitempty"`
	Size   int64     `json:"size,omitempty"`
	Target api.Text  `json:"target,omitempty"`
	Hash   string    `json:"hash,omitempty"`
}

// agreed is a path as both sides last had it.
type agreed struct {
	Path api.Text `json:"path"`
	state
	// Inode, Modified and Changed are the mirror's. They and Stamp spare reading a file.
	Inode    uint64 `json:"inode,omitempty"`
	Modified int64  `json:"modified,omitempty"`
	Changed  int64  `json:"changed,omitempty"`
	Stamp    string `json:"stamp,omitempty"`
	// Mine marks what came from the mirror.
	Mine bool `json:"mine,omitempty"`
}

type record struct {
	Format int      `json:"format"`
	Paths  []agreed `json:"paths"`
}

// Mirror is one folder and its record. It is not safe for concurrent use.
type Mirror struct {
	dir, name string
	agreed    map[string]agreed
	dirty     bool
	// refused holds the edits that the draft did not take, so that they are not tried at each pass.
	refused map[string]refusal
	// missing lists what the folder has lacked since missingSince.
	missing      []string
	missingSince time.Time
}

type refusal struct {
	edit   tree.Entry
	reason string
}

// Exists reports whether dir holds a mirror.
func Exists(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, recordName))
	return err == nil
}

// At returns the mirror whose folder is name in dir. It touches nothing.
func At(dir, name string) *Mirror {
	return &Mirror{dir: dir, name: name, refused: map[string]refusal{}}
}

// Path is the folder.
func (m *Mirror) Path() string { return filepath.Join(m.dir, m.name) }

// Make makes the folder and the record, where they are missing.
func (m *Mirror) Make() error {
	if err := errors.Join(os.MkdirAll(m.dir, 0o700), m.load()); err != nil {
		return err
	}
	if _, err := os.Lstat(m.Path()); errors.Is(err, fs.ErrNotExist) {
		m.agreed = map[string]agreed{}
	}
	m.dirty = true
	if err := m.save(); err != nil {
		return err
	}
	if err := os.Mkdir(m.Path(), 0o755); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Remove deletes the mirror in dir, with all that its folder holds.
func Remove(dir string) error {
	// The record goes first, or half a removal would look like edits.
	if err := os.Remove(filepath.Join(dir, recordName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// What cannot be emptied must not be taken up by the next mirror either.
	gone := dir + ".gone"
	_ = os.RemoveAll(gone)
	if os.Rename(dir, gone) != nil {
		gone = dir
	}
	return os.RemoveAll(gone)
}

func (m *Mirror) load() error {
	if m.agreed != nil {
		return nil
	}
	file, r := filepath.Join(m.dir, recordName), record{Format: recordFormat}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || r.Format != recordFormat {
		return api.Errorf(api.CodeUnsupported, "the mirror's record is damaged, or from a newer Draftbox").
			Hintf("Upgrade, or delete %s and open the mirror again. Files that differ are then kept side by side.", file)
	}
	m.agreed = map[string]agreed{}
	for _, a := range r.Paths {
		m.agreed[string(a.Path)] = a
	}
	return nil
}

func (m *Mirror) save() error {
	if !m.dirty {
		return nil
	}
	data, err := json.Marshal(record{recordFormat, slices.Collect(maps.Values(m.agreed))})
	if err == nil {
		err = paths.Replace(filepath.Join(m.dir, recordName), data, nil)
	}
	m.dirty = err != nil
	return err
}

func (m *Mirror) agree(path string, s state, host tree.Entry, stamp string, mine bool) {
	a := agreed{Path: api.Text(path), state: s, Mine: mine}
	if s.Kind == tree.File {
		a.Inode, a.Modified, a.Changed, a.Stamp = host.Inode, host.Modified, host.Changed, stamp
	}
	if s.Kind == 0 {
		m.forget(path)
	} else if m.agreed[path] != a {
		m.agreed[path], m.dirty = a, true
	}
}

func (m *Mirror) forget(path string) {
	if _, ok := m.agreed[path]; ok {
		delete(m.agreed, path)
		m.dirty = true
	}
}
