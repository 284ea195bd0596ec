package machine

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Managed is a [Driver] whose machine Draftbox makes, and turns on and off. Its
// Dial never turns it on: it fails with [api.CodeMachineOff], and quickly.
// Start, Stop, Resize and Delete are never called at the same time.
type Managed interface {
	Driver
	// Status fills in all but Name, Default, Managed and the counts of sandboxes. It
	// is cheap, never waits for a start, and tells of a missing tool in Problem.
	Status(ctx context.Context) api.Machine
	// Start returns once Dial will work. It makes the machine if it is absent, and
	// mends one that is half made or hangs, never at the cost of its drafts.
	Start(ctx context.Context) error
	// Stop can be repeated, and uses force on a machine that does not answer.
	Stop(ctx context.Context) error
	// CheckSize refuses what Resize would, so that no machine is stopped in vain. It may be called at any time.
	CheckSize(size api.MachineSize) error
	// Resize changes the fields that are not 0, of a machine that is stopped or absent.
	Resize(ctx context.Context, size api.MachineSize) error
	// Delete destroys the machine with all its drafts. It can be repeated.
	Delete(ctx context.Context) error
	// Log returns the last lines that its starts have printed.
	Log() []string
}
