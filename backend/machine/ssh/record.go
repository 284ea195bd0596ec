package ssh

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const recordVersion = 1

// record is what the driver knows of the host across managers. Losing it loses no draft.
type record struct {
	Version int             `json:"version"`
	Arch    string          `json:"arch,omitempty"`
	Size    api.MachineSize `json:"size"`
	// On says that a guest may be running. Boot is the host's boot in which it was turned on.
	On   bool   `json:"on,omitempty"`
	Boot string `json:"boot,omitempty"`
	// WentOff is why it is off, unless it was stopped.
	WentOff  string `json:"went_off,omitempty"`
	NoLinger bool   `json:"no_linger,omitempty"`
}

func (d *driver) recordPath() string { return filepath.Join(d.dir, "host.json") }

func (d *driver) recorded() (record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.load()
}

// load needs the lock.
func (d *driver) load() (record, error) {
	if d.record != nil {
		return *d.record, nil
	}
	data, err := os.ReadFile(d.recordPath())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return record{}, errRecord(err)
	}
	var r record
	if damage := json.Unmarshal(data, &r); r.Version > recordVersion {
		return record{}, unfit("%s was written by a newer Draftbox", d.recordPath()).Hintf("Upgrade Draftbox. The host is untouched.")
	} else if damage != nil && err == nil {
		// Runs may be live there, and asking costs nothing.
		r = record{On: true}
	}
	d.record = &r
	return r, nil
}

func (d *driver) update(change func(*record)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	old, err := d.load()
	r := old
	if change(&r); err != nil || r == old {
		return err
	}
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err == nil {
		err = paths.Replace(d.recordPath(), data, nil)
	}
	if err != nil {
		return errRecord(err)
	}
	d.record = &r
	return nil
}

func errRecord(err error) error {
	return api.Errorf(api.CodeUnavailable, "the machine's record cannot be used: %v", err).Hintf("Check the folder's owner and mode, and the free disk space.")
}
