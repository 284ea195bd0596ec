package ssh

import (
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
)

const recordVersion = 1

// record is what the driver knows of the host across managers. Losing it loses no draft.
type record struct {
	Arch string          `json:"arch,omitempty"`
	Size api.MachineSize `json:"size"`
	// On says that a guest may be running. Boot is the host's boot in which it was turned on.
	On   bool   `json:"on,omitempty"`
	Boot string `json:"boot,omitempty"`
	// WentOff is why it is off, unless it was stopped.
	WentOff  string `json:"went_off,omitempty"`
	NoLinger bool   `json:"no_linger,omitempty"`
}

const recordName = "host.json"

func openRecord(dir string) *recordfile.File[record] {
	// Runs may be live there, and asking costs nothing.
	damaged := func() record { return record{On: true} }
	return recordfile.New(func() string { return filepath.Join(dir, recordName) }, recordVersion, damaged)
}
