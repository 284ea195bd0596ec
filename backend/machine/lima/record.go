package lima

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const recordVersion = 1

// record is what the driver knows of the VM across managers. Losing it loses no draft.
type record struct {
	Version int             `json:"version"`
	Size    api.MachineSize `json:"size"`
	Arch    string          `json:"arch,omitempty"`
	// Disposable lasts from just before the VM is made until it first answers. Nothing else lets a start delete it.
	Disposable bool `json:"disposable,omitempty"`
	// ReadyBoot is the boot in which a start last finished.
	ReadyBoot string `json:"ready_boot,omitempty"`
}

// records keeps the record, of which this manager is the only writer.
type records struct {
	path func() string

	mu     sync.Mutex
	loaded bool
	record record
}

func (s *records) get() (record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.load()
}

func (s *records) load() (record, error) {
	if s.loaded {
		return s.record, nil
	}
	data, err := os.ReadFile(s.path())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return record{}, api.Errorf(CodeFailed, "the VM's record cannot be read: %v", err).Hintf("Check the folder's owner and mode.")
	}
	var r record
	if err := json.Unmarshal(data, &r); r.Version > recordVersion {
		return record{}, api.Errorf(api.CodeUnsupported, "%s was written by a newer Draftbox", s.path()).Hintf("Upgrade Draftbox. The VM is untouched.")
	} else if err == nil {
		s.record = r
	}
	s.loaded = true
	return s.record, nil
}

func (s *records) update(change func(*record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, err := s.load()
	r := old
	if change(&r); err != nil || r == old {
		return err
	}
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err == nil {
		err = replaceFile(s.path(), data)
	}
	if err == nil {
		s.record = r
	}
	return err
}

// replaceFile leaves the old content or the new, whenever the power is cut.
func replaceFile(path string, content []byte) error {
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return rename(f.Name(), path)
}
