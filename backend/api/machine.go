package api

import "time"

// The machines that need no adding. Each is the one machine of its kind.
const (
	MachineLocal = "local"
	MachineLima  = "lima"
)

// The kinds of machine that users add, under names of their own.
const (
	MachineSSH  = "ssh"
	MachineKube = "kube"
	// MachineUnknown is the kind of one whose record cannot be read.
	MachineUnknown = "unknown"
)

// MachineVar names the variable that chooses the machine of a sandbox whose request names none.
const MachineVar = "DRAFTBOX_MACHINE"

// WaitHeader with any value asks for a 102 response whenever the request begins
// to wait for a machine's start. In that response it holds the machine's name.
const WaitHeader = "Draftbox-Machine-Wait"

// PassiveHeader with any value keeps a request about a sandbox from starting its machine, or
// keeping that on. It is for clients that poll, which would otherwise undo each stop.
const PassiveHeader = "Draftbox-Passive"

// MachineState says whether a machine can hold running sandboxes.
type MachineState string

// The states of a machine.
const (
	// MachineAbsent has not been made yet.
	MachineAbsent   MachineState = "absent"
	MachineStarting MachineState = "starting"
	MachineRunning  MachineState = "running"
	MachineStopping MachineState = "stopping"
	MachineStopped  MachineState = "stopped"
	// MachineBroken could not be started. Starting it again tries to mend it.
	MachineBroken MachineState = "broken"
	// MachineUnreachable was on when it was last heard of. Its runs may be alive, and the manager keeps trying.
	MachineUnreachable MachineState = "unreachable"
)

// Machine is a Linux system that runs a guest.
type Machine struct {
	Name    string       `json:"name"`
	Kind    string       `json:"kind" enum:"local,lima,ssh,kube,unknown"`
	Default bool         `json:"default" doc:"A sandbox is made here unless its request names a machine."`
	State   MachineState `json:"state" enum:"absent,starting,running,stopping,stopped,broken,unreachable"`
	VMType  string       `json:"vm_type,omitempty" doc:"vz, wsl2 or qemu."`
	Arch    string       `json:"arch" doc:"amd64 or arm64."`
	MachineSize
	// Managed is false for the computer itself, which Draftbox cannot stop or delete.
	Managed   bool          `json:"managed" doc:"Draftbox makes, starts, stops and deletes it."`
	Resizable bool          `json:"resizable"`
	Sandboxes int           `json:"sandboxes"`
	Running   int           `json:"running" doc:"How many of its sandboxes are running."`
	Steps     []MachineStep `json:"steps" doc:"Of the start that is under way, or of the last one if that failed."`
	Problem   *Warning      `json:"problem,omitempty" doc:"Why it is broken, or cannot be made on this computer."`
	Warnings  []Warning     `json:"warnings,omitempty" doc:"What to know before a sandbox is put here."`
	// Only the owner is told where a machine is.
	MachineAddress
	Pool    string   `json:"pool,omitempty" doc:"Of a member, such as a pod: the machine that asked for it."`
	Members []string `json:"members,omitempty" doc:"Of a pool, such as a cluster: the machines that hold its sandboxes. Its size is that of each."`
	Where   Text     `json:"where,omitempty" doc:"Its host, context or pod, in a few words."`
}

// MachineSize is what a machine has, or would have if it were made now.
type MachineSize struct {
	CPUs        int   `json:"cpus"`
	MemoryBytes int64 `json:"memory_bytes"`
	DiskBytes   int64 `json:"disk_bytes" doc:"0 where it is not known."`
}

// MachineStep is one step of a machine's start.
type MachineStep struct {
	Name       string     `json:"name" enum:"download,boot,provision,guest,connect,volume,schedule,pull"`
	Title      string     `json:"title"`
	State      string     `json:"state" enum:"waiting,running,done,failed"`
	Detail     Text       `json:"detail,omitempty" doc:"The last thing that was heard of it."`
	Bytes      int64      `json:"bytes,omitempty"`
	TotalBytes int64      `json:"total_bytes,omitempty" doc:"Absent where it is not known."`
	StartedAt  *time.Time `json:"started_at,omitempty"`
	EndedAt    *time.Time `json:"ended_at,omitempty"`
}

// The states of a [MachineStep].
const (
	StepWaiting = "waiting"
	StepRunning = "running"
	StepDone    = "done"
	StepFailed  = "failed"
)

// ResizeMachine changes what it names, and leaves the rest.
type ResizeMachine struct {
	CPUs   int    `json:"cpus,omitempty" minimum:"0"`
	Memory string `json:"memory,omitempty" example:"8g"`
	Disk   string `json:"disk,omitempty" example:"100g" doc:"A disk can only grow."`
}

// AddMachine makes a machine ahead of its first use, and starts it.
type AddMachine struct {
	Name string `json:"name" example:"lima"`
	ResizeMachine
	MachineAddress
}

// RemovedMachine is the reply to the forced removal of a machine that could not be deleted.
type RemovedMachine struct {
	Left *Warning `json:"left,omitempty" doc:"What may be left there, and why."`
}

// MachineLog is the end of what a machine's starts have printed.
type MachineLog struct {
	Lines []Text `json:"lines" doc:"Oldest first."`
}

// The events of machines. Detail is the machine's name.
const (
	EventMachineStarting = "machine.starting"
	EventMachineStarted  = "machine.started"
	EventMachineFailed   = "machine.failed"
	EventMachineStopped  = "machine.stopped"
	EventMachineResized  = "machine.resized"
	EventMachineRemoved  = "machine.removed"
	EventMachineAdded    = "machine.added"
	// EventMachineUnreachable is followed by EventMachineReached, or by EventMachineStopped.
	EventMachineUnreachable = "machine.unreachable"
	EventMachineReached     = "machine.reached"
)

// WarningCutOff is the code of a sandbox's warning that its machine went down before its writes were synced.
const WarningCutOff = "cut_off"

// NoteNotBack is the code of a run's note, or of a stopped sandbox's warning, about writes to a mount that the host lacks.
const NoteNotBack = "not_written_back"

// CodeMachineOff says that a machine is not running, and was not started for this.
const CodeMachineOff Code = "machine_off"

// CodeMachineUnreachable says that a machine does not answer, and that nothing is known of what runs there.
const CodeMachineUnreachable Code = "machine_unreachable"

// WarningNoVolume is the code of a warning that drafts last only as long as their machine stays on.
const WarningNoVolume = "no_volume"

// WarningWentOff is the code of a warning that says why a machine went off unasked.
const WarningWentOff = "went_off"

// WarningGone is the code of a sandbox's warning that its draft went with its machine.
const WarningGone = "machine_gone"
