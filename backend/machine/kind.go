package machine

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Spec is what is kept of a machine that a user added.
type Spec struct {
	// Name is a DNS label of at most 30 bytes.
	Name string `json:"name"`
	// ID is 12 random hex digits. It marks what is made far away, so that two homes never meet there.
	ID string `json:"id"`
	// Size has 0 where the user did not choose.
	Size    api.MachineSize    `json:"size"`
	Address api.MachineAddress `json:"address"`
	// Pin is what [Kind.Check] noted of the place, to refuse another that takes over its address.
	Pin string `json:"pin,omitempty"`
}

// Kind makes the drivers of machines that users add. It is also an [Opener] or a [PoolOpener].
type Kind interface {
	// Reaches reports whether an address is of this kind.
	Reaches(api.MachineAddress) bool
	// Check refuses a spec that cannot work, having tried to reach it, and fills in its defaults. It leaves nothing there.
	Check(context.Context, Spec) (Spec, error)
}

// Opener is a [Kind] whose machine holds its sandboxes itself.
type Opener interface {
	Kind
	// Open waits for nothing. The driver may keep files in dir, which need not exist and goes with the machine.
	Open(spec Spec, dir string) Managed
}

// PoolOpener is a [Kind] whose machine asks for others.
type PoolOpener interface {
	Kind
	// OpenPool is as [Opener.Open].
	OpenPool(spec Spec, dir string) Pool
}

// Need is the limits that were asked for a sandbox. Those left to their defaults are 0.
type Need struct {
	CPUs        float64 `json:"cpus"`
	MemoryBytes int64   `json:"memory_bytes"`
	DiskBytes   int64   `json:"disk_bytes"`
}

// Room is what one member of a [Pool] has for its sandboxes.
type Room struct {
	Sandboxes int `json:"sandboxes"`
	Need
}

// Pool gives machines on request. The [Fleet] decides when one is wanted or empty, and keeps the list.
type Pool interface {
	// Status is as [Managed.Status]. The size is that of a member, and the fleet works out the state unless there is a Problem.
	Status(context.Context) api.Machine
	// Log is as [Managed.Log].
	Log() []string
	// Plan returns the room of a new member that is to hold need.
	Plan(need Need) (Room, error)
	// Member returns a driver, and waits for nothing. Its Start makes the member, and its Delete lets it go.
	// The id is a DNS label of at most 8 bytes, and the name is the member's in the fleet.
	Member(id, name string, room Room) Managed
	// Collect lets go of what the pool once made for ids that are not known, except where that may hold a
	// draft. It returns the ids of those, which the fleet takes as members.
	Collect(ctx context.Context, known func(id string) bool) (found map[string]Room, _ error)
	// Delete destroys whatever is left of the pool. It can be repeated.
	Delete(context.Context) error
}
