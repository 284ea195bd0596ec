package lima

import (
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
)

const recordVersion = 1

// record is what the driver knows of the VM across managers. Losing it loses no draft.
type record struct {
	Size api.MachineSize `json:"size"`
	Arch string          `json:"arch,omitempty"`
	// Disposable lasts from just before the VM is made until it first answers. Nothing else lets a start delete it.
	Disposable bool `json:"disposable,omitempty"`
	// ReadyBoot is the boot in which a start last finished.
	ReadyBoot string `json:"ready_boot,omitempty"`
}

func openRecord(l func() layout) *recordfile.File[record] {
	// Runs may be live in a VM that is on, so it is asked. One that does not answer is mended as any other.
	damaged := func() record { return record{ReadyBoot: l().boot()} }
	return recordfile.New(func() string { return l().record() }, recordVersion, damaged)
}
