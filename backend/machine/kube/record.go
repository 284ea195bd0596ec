package kube

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const recordVersion = 1

// record is what was last seen of a member, for the next manager. Losing it loses no draft.
type record struct {
	Version int `json:"version"`
	// Made says that a guest has run there, so that an empty volume will not do in place of its own.
	Made bool `json:"made,omitempty"`
	// Gone says that its drafts were found to be gone.
	Gone bool `json:"gone,omitempty"`
	// On says that its guest was left running, in this pod after so many restarts.
	On       bool      `json:"on,omitempty"`
	Pod      types.UID `json:"pod,omitempty"`
	Restarts int32     `json:"restarts,omitempty"`
	// Cause is why it went off, unless it was stopped.
	Cause string `json:"cause,omitempty"`
}

func (m *member) file(suffix string) string { return filepath.Join(m.dir, m.id+suffix) }

func (m *member) recall() (record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.read()
}

// read needs the lock.
func (m *member) read() (record, error) {
	if m.kept != nil {
		return *m.kept, nil
	}
	data, err := os.ReadFile(m.file(".json"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return record{}, errRecord(err)
	}
	var r record
	if unreadable := json.Unmarshal(data, &r); r.Version > recordVersion {
		return record{}, api.Errorf(api.CodeUnsupported, "%s was written by a newer Draftbox", m.file(".json")).Hintf("Upgrade Draftbox. The pod is untouched.")
	} else if err == nil && unreadable != nil {
		r = record{Made: true}
	}
	m.kept = &r
	return r, nil
}

// update keeps the change in memory even if the disk is full, since it is what was seen.
func (m *member) update(change func(*record)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	old, err := m.read()
	r := old
	if change(&r); err != nil || r == old {
		return err
	}
	r.Version = recordVersion
	m.kept = &r
	data, _ := json.Marshal(r)
	return errRecord(paths.Replace(m.file(".json"), data, nil))
}

func errRecord(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.CodeUnavailable, "the record of a pod cannot be kept: %v", err).Hintf("Check the folder's owner and mode, and the disk's free space.")
}
