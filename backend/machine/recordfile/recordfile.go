// Package recordfile keeps what a driver knows of its machine for the next manager.
package recordfile

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// File holds a struct T as JSON, beside a "version". This manager is its only writer.
type File[T comparable] struct {
	path    func() string
	version int
	damaged func() T

	mu sync.Mutex
	// kept is nil until the file is read.
	kept *T
}

// New returns the file that path names, which is not asked for until it is used. An absent one
// holds the zero T, and a damaged one what damaged returns. That must allow for live runs.
func New[T comparable](path func() string, version int, damaged func() T) *File[T] {
	return &File[T]{path: path, version: version, damaged: damaged}
}

// Get fails for a file that cannot be read, or is of a newer version.
func (f *File[T]) Get() (T, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.load()
}

func (f *File[T]) load() (none T, _ error) {
	if f.kept != nil {
		return *f.kept, nil
	}
	var record T
	var head struct{ Version int }
	switch data, err := os.ReadFile(f.path()); {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return none, explain(err)
	case json.Unmarshal(data, &head) == nil && head.Version > f.version:
		return none, api.Errorf(api.CodeUnsupported, "%s was written by a newer Draftbox", f.path()).Hintf("Upgrade Draftbox. The machine is untouched.")
	case head.Version < 1 || json.Unmarshal(data, &record) != nil:
		record = f.damaged()
	}
	f.kept = &record
	return record, nil
}

// Update makes a change that counts only once it is on the disk.
func (f *File[T]) Update(change func(*T)) error { return f.edit(change, false) }

// Observe is [File.Update] for what was seen, which this manager keeps even if the disk is full.
func (f *File[T]) Observe(change func(*T)) error { return f.edit(change, true) }

func (f *File[T]) edit(change func(*T), seen bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	old, err := f.load()
	record := old
	if change(&record); err != nil || record == old {
		return err
	}
	if err = f.write(record); err == nil || seen {
		f.kept = &record
	}
	return explain(err)
}

func (f *File[T]) write(record T) error {
	fields := map[string]json.RawMessage{"version": json.RawMessage(strconv.Itoa(f.version))}
	data, err := json.Marshal(record)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err == nil {
		data, err = json.Marshal(fields)
	}
	if err != nil {
		return err
	}
	return Replace(f.path(), data)
}

// Remove deletes the file. It can be repeated.
func (f *File[T]) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = new(T)
	if err := os.Remove(f.path()); !errors.Is(err, os.ErrNotExist) {
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.CodeUnavailable, "the machine's record cannot be used: %v", err).Hintf("Check the folder's owner and mode, and the free disk space.")
}
