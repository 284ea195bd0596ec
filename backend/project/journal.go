package project

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

const journalVersion = 1

var errNewer = errors.New("needs a newer Draftbox")

// journal says what an apply set out to do. How far it came is read from the
// staging folder, so a rollback has nothing to write down.
type journal struct {
	Version int      `cbor:"1,keyasint"`
	Moves   []move   `cbor:"2,keyasint"`
	Folders []folder `cbor:"3,keyasint"`
}

// move is a step with Old as it was verified and New as it was staged.
type move struct {
	Path string     `cbor:"1,keyasint"`
	Old  tree.Entry `cbor:"2,keyasint"`
	New  tree.Entry `cbor:"3,keyasint"`
	Hash []byte     `cbor:"4,keyasint,omitempty"`
}

func (m move) step() Step { return Step{m.Path, m.Old, m.New} }

// folder is one that the apply changes, as it was before.
type folder struct {
	Path     string      `cbor:"1,keyasint"`
	Mode     fs.FileMode `cbor:"2,keyasint"`
	Modified int64       `cbor:"3,keyasint"`
	// Names is a digest of what it held.
	Names []byte `cbor:"4,keyasint"`
}

// The names in the staging folder for one step.

// slot holds the new file, and after an exchange the old one.
func slot(step int) string { return strconv.Itoa(step) }

// aside holds what was moved out of the way.
func aside(step int) string { return slot(step) + ".old" }

// madeMark says that the step's folder may have been made.
func madeMark(step int) string { return slot(step) + ".made" }

// goneMark says that the step's folder, which could not be moved, may have been removed.
func goneMark(step int) string { return slot(step) + ".gone" }

func newJournal(steps []Step) journal {
	j := journal{Version: journalVersion, Moves: make([]move, len(steps))}
	for i, s := range steps {
		j.Moves[i] = move{Path: s.Path, New: tree.Entry{Kind: s.After.Kind, Perm: s.After.Perm.Perm()}}
	}
	return j
}

func (j journal) encode() ([]byte, error) { return cbor.Marshal(j) }

func decodeJournal(data []byte) (j journal, err error) {
	mode, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err == nil {
		err = mode.Unmarshal(data, &j)
	}
	switch {
	case err != nil:
		return j, fmt.Errorf("its journal is damaged: %w", err)
	case j.Version != journalVersion:
		return j, fmt.Errorf("its journal has version %d, which %w", j.Version, errNewer)
	case len(j.Folders) == 0 || slices.ContainsFunc(j.Moves, func(m move) bool { return !tree.ValidPath(m.Path) }):
		return j, errors.New("its journal is damaged")
	}
	return j, nil
}

// noteFolder adds a folder to the journal. The root comes first. One that
// cannot be opened cannot be changed either.
func (a *application) noteFolder(path string) {
	dir, err := a.openFolder(path)
	if err != nil {
		return
	}
	defer dir.Close()
	if info, err := dir.Stat("."); err == nil {
		a.journal.Folders = append(a.journal.Folders, folder{path, info.Mode(), info.ModTime().UnixNano(), a.digest(path)})
	}
}

func (f *folders) digest(path string) []byte {
	names, _ := f.list(path)
	sum := sha256.Sum256([]byte(strings.Join(names, "/")))
	return sum[:]
}

// restoreTime puts a folder's mtime back, unless the user has added or removed
// something there. Only its owner can.
func (f *folders) restoreTime(was folder) {
	if dir, err := f.openFolder(was.Path); err == nil {
		defer dir.Close()
		if info, err := dir.Stat("."); err == nil && info.ModTime().UnixNano() != was.Modified && bytes.Equal(f.digest(was.Path), was.Names) {
			_ = dir.Chtimes(".", time.Time{}, time.Unix(0, was.Modified))
		}
	}
}

// alike compares two looks at a file that may have been moved in between, which
// changes its ctime, and on some file systems its inode.
func alike(a, b tree.Entry) bool {
	return a.Kind == b.Kind && (!isLeaf(a) || a.Size == b.Size && a.Modified == b.Modified && a.Perm == b.Perm)
}
