package wire

import (
	"math"
	"strconv"
	"time"
)

// The calls about sandboxes. Each can be repeated safely.
const (
	// ListSandboxes returns every sandbox that has a folder on the machine.
	ListSandboxes Op[Nothing, []Held] = "sandbox.list"
	// StartSandbox makes the sandbox's folder if need be, and starts it. The
	// reply names what the sandbox has to do without.
	StartSandbox Op[Spec, []Error] = "sandbox.start"
	// WaitSandbox returns once the sandbox is not running.
	WaitSandbox Op[string, Nothing] = "sandbox.wait"
	// StopSandbox ends every process and keeps the draft.
	StopSandbox Op[string, Nothing] = "sandbox.stop"
	// QuietSandbox ends every process and leaves the sandbox running. It
	// replies whether the draft is known to hold no writes.
	QuietSandbox Op[string, bool] = "sandbox.quiet"
	// RemoveSandbox stops the sandbox and deletes its folder.
	RemoveSandbox Op[string, Nothing] = "sandbox.remove"
	// Shutdown stops every sandbox and then the guest.
	Shutdown Op[Nothing, Nothing] = "shutdown"
)

// Workspace leads to the draft in every sandbox.
const Workspace = "/workspace"

// Nothing is an empty request or reply.
type Nothing struct{}

// Held is a sandbox as the machine knows it.
type Held struct {
	ID      string
	Name    string
	Project string
	Running bool
	// CutOff says that the machine went down before the draft's last writes were synced.
	CutOff bool
}

// FlushEvery is how often the disk is synced for a sandbox whose spec asks for it.
const FlushEvery = 5 * time.Second

// Spec is all that a guest needs to start a sandbox.
type Spec struct {
	ID   string
	Name string
	// Project is where the draft lies, a path without links, or "" for an empty
	// draft. Unless Base has layers, it is the live base too.
	Project string
	Base    Stacks
	// GitDir is the repository of a linked worktree or a submodule, where that
	// lies outside Project. It joins the draft.
	GitDir   string
	ReadOnly bool
	Mounts   []Mount
	Masks    Masks
	// Sent takes the place of Mounts where the machine lacks the host's files.
	// Retired names earlier ones, whose writes are to be deleted.
	Sent    []SentMount
	Retired []string
	// Setup names the layers beneath the home and the caches, topmost first.
	Setup []string
	// Private lists Draftbox's own folders, which no mount may show.
	Private []string

	// Root is nil for the host image.
	Root *Root
	// User, unless it is "", makes /home/USER the home. On the host image it is the user's name too.
	User string `cbor:",omitempty"`

	Network Network
	Gate    Gate
	// CA is a certificate in PEM, which its programs are to trust beside the usual roots.
	CA []byte `cbor:",omitempty"`

	Limits      Limits
	Lifetime    time.Duration
	Seccomp     string
	SeccompJSON []byte

	// SecretFiles asks for an empty [SecretsDir] in memory.
	SecretFiles bool `cbor:",omitempty"`

	// Tools is nil unless its profile names any.
	Tools *Tools `cbor:",omitempty"`

	// Flush has the draft synced soon after each run, and every [FlushEvery].
	Flush bool

	// HostEnv holds the user's PATH and the variables that locate toolchains.
	HostEnv map[string]string
	// GitConfig and GitIgnore become git's system-wide settings.
	GitConfig []byte
	GitIgnore []byte

	// Next lets the guest start sandboxes like this one in advance.
	Next []Next
}

// Stacks is a frozen base: the layers of the project and of a repository
// outside it, topmost first. It is empty for a live base.
type Stacks struct{ Draft, Git []string }

// Next names a sandbox that is likely to be asked for soon.
type Next struct{ ID, Name string }

// Limits bound what the runs of a sandbox use together. Zero means no limit.
type Limits struct {
	CPU    float64
	Memory int64
	Pids   int
	Disk   int64
}

// Size spells a limit for people.
func Size(bytes int64) string {
	value, unit := float64(bytes)/(1<<20), " MiB"
	if value >= 1024 {
		value, unit = value/1024, " GiB"
	}
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + unit
}

// Mount shows a file or folder of the machine inside a sandbox.
type Mount struct {
	// Source is a path without links.
	Source   string
	Target   string
	Writable bool
	// Protected lists paths beneath a writable Source that stay read-only.
	Protected []string
}

// Masks holds the mask of a project, a repository or a read-only mount, by
// its path on the machine.
type Masks map[string]Mask

// Mask is what a sandbox sees of a folder in place of the truth.
type Mask struct {
	// Hidden paths are absent.
	Hidden []string
	// Files have other content.
	Files map[string][]byte
}
