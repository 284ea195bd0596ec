package wire

import "time"

// The calls about runs.
const (
	// StartRun replies once the command has started or has failed to.
	StartRun Op[RunSpec, Started] = "run.start"
	// WaitRun replies when the run has ended, or at once if it ended earlier.
	WaitRun Op[RunRef, Ending] = "run.wait"
	// SignalRun signals the command's process group.
	SignalRun Op[Signal, Nothing] = "run.signal"
	// KillRun sends TERM and then KILL to every process that the run started.
	KillRun   Op[RunRef, Nothing] = "run.kill"
	ResizeRun Op[Resize, Nothing] = "run.resize"
	// RunDenials lists what a live run has been refused so far.
	RunDenials Op[RunRef, []Denial] = "run.denials"
	// AttachRun sends Stdout, Stderr, Gap and InputAck frames and then End. It
	// takes Stdin, StdinEOF and Ack.
	AttachRun Op[Attach, Nothing] = "run.attach"
	// DropRuns deletes the output and the endings of runs. It refuses one that has not ended.
	DropRuns Op[OldRuns, Nothing] = "run.drop"
)

// InputWindow is how much input the guest takes before the command reads it.
const InputWindow = 1 << 20

// RunRef names a run.
type RunRef struct{ Sandbox, Run string }

// OldRuns names runs of one sandbox.
type OldRuns struct {
	Sandbox string
	Runs    []string
}

// RunSpec is one command.
type RunSpec struct {
	RunRef
	// Argv is the user's shell when it is empty.
	Argv []string
	Env  []string
	// Dir is absolute, or relative to the draft.
	Dir        string
	TTY        bool
	Rows, Cols uint16
	// Stdin keeps the input open. Without it and without a TTY, input is empty.
	Stdin   bool
	Timeout time.Duration
	// Owned keeps all output for an owner who is about to attach.
	Owned bool
	// Held keeps the command from starting until [JudgeRun] allows it. The run exists meanwhile.
	Held bool
	// Vetted frees the run from [Gate.All], and Ungated from the whole gate.
	Vetted, Ungated bool
	// Masks are applied first, since the host may have changed.
	Masks Masks
	// Secrets is applied first, as by [SetSecrets]. Unless it is empty, the run gets their variables, and its output is masked.
	Secrets []Secret `cbor:",omitempty"`
}

// Started answers [StartRun].
type Started struct {
	// Failed says that the command could not start, so the run has its ending already.
	Failed bool
}

// Signal asks for a signal by its name, such as "INT".
type Signal struct {
	RunRef
	Name string
}

// Resize gives a terminal its new size.
type Resize struct {
	RunRef
	Rows, Cols uint16
}

// Attach reads a run's output from an offset, which counts both streams.
type Attach struct {
	RunRef
	Offset int64
	// Follow waits for more output until the run ends.
	Follow bool
	// Acks promises Ack frames. Without them, output counts as consumed once sent.
	Acks bool
	// Owner makes the command wait for this reader, as for a pipe.
	Owner bool
	// Once says that the owner will not come back, so the command waits for nobody when it leaves.
	Once bool `cbor:",omitempty"`
	// InputOffset is the offset of the owner's first Stdin byte, so that input
	// sent again after a reconnection is not doubled.
	InputOffset int64
	// Screen asks for a Backlog frame first, and for WindowSize frames. An older guest sends neither.
	Screen bool `cbor:",omitempty"`
}

// The reasons for which a run ends.
const (
	Exited   = "exited"
	Signaled = "signaled"
	Timeout  = "timeout"
	OOM      = "oom"
	Disk     = "disk"
	Denied   = "denied"
)

// The codes of the notes on a run that was told to end.
const (
	NoteKilled  = "killed"
	NoteStopped = "stopped"
)

// Ending is how a run ended.
type Ending struct {
	ExitCode int
	Reason   string
	// Signal names the signal that ended the command, if one did.
	Signal      string
	EndedAt     int64
	OutputBytes int64
	Denials     []Denial
	// Notes tell the user what the exit code does not.
	Notes []Error
}

// Denial counts the times that seccomp refused one system call.
type Denial struct {
	Name  string
	Count int64
	// Probe marks a call that programs try and then do without.
	Probe bool
}
