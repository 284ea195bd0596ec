package wire

import "time"

// The calls about what a sandbox uses. Nothing is measured unless it is asked for.
const (
	// SampleSandbox of a stopped sandbox has only its disk.
	SampleSandbox Op[string, Sample] = "sandbox.sample"
	// GlanceSandbox is SampleSandbox without a walk of the disk. Its Disk is
	// what the disk limit last found, and zero if that is not known.
	GlanceSandbox Op[string, Sample] = "sandbox.glance"
	// ListProcesses lists at most [MaxProcesses].
	ListProcesses Op[string, []Process]      = "sandbox.processes"
	SignalProcess Op[ProcessSignal, Nothing] = "sandbox.signal"
	// SetLimits changes the CPU, memory and process limits of a running sandbox.
	SetLimits Op[NewLimits, Nothing] = "sandbox.limits"
	// CountSpares counts the starts that looked for a spare, since the guest's own start.
	CountSpares Op[Nothing, SpareCounts] = "spares.count"
)

// SpareCounts says how many starts found a spare, and how many none that fits.
type SpareCounts struct{ Hits, Misses uint32 }

// MaxProcesses and MaxCommand bound a list of processes to one frame.
const (
	MaxProcesses = 8192
	MaxCommand   = 1024
)

// Sample is what a sandbox uses at one moment. Times and kills count from its start.
type Sample struct {
	CPU, Throttled time.Duration
	Memory, Disk   int64
	Tasks          int
	OOMKills       int64
}

// Process is one process of a sandbox, by its pid in there.
type Process struct {
	PID, Parent int
	// Run is the id of the run that started it.
	Run     string
	Command []string
	State   string
	Threads int
	Memory  int64
	CPU     time.Duration
}

// ProcessSignal asks for a signal, by its name, to one process.
type ProcessSignal struct {
	Sandbox string
	PID     int
	Name    string
}

// NewLimits replaces a sandbox's limits, but for the disk's.
type NewLimits struct {
	Sandbox string
	Limits  Limits
}
