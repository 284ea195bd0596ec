package api

import "time"

// CreateRun asks for one command in a sandbox, which is started if need be.
type CreateRun struct {
	Command []Text `json:"command,omitempty" doc:"The exact argv. Without it, the profile's entrypoint."`
	Shell   bool   `json:"shell,omitempty" doc:"Run the user's shell in place of a command."`
	Env     []Text `json:"env,omitempty" maxItems:"4096" doc:"NAME=value."`
	Workdir Text   `json:"workdir,omitempty" doc:"Relative to the draft, or absolute in the sandbox."`
	Timeout string `json:"timeout,omitempty" example:"30s"`
	TTY     bool   `json:"tty,omitempty"`
	Rows    uint16 `json:"rows,omitempty"`
	Cols    uint16 `json:"cols,omitempty"`
	Input   Text   `json:"input,omitempty" doc:"All of the standard input, 1 MiB at most."`
	Stdin   bool   `json:"stdin,omitempty" doc:"Keep the input open for the stream. Otherwise it is empty."`
	Wait    bool   `json:"wait,omitempty" doc:"Reply when the run has ended, with its output."`
	Attach  bool   `json:"attach,omitempty" doc:"The caller will open the stream as the run's owner. It then gets every byte, and the run ends if it hangs up."`

	CallerDir Text `json:"caller_dir,omitempty" doc:"The caller's folder on the host. If it lies in the project, the run starts in the matching folder, and a relative workdir starts from there."`
}

// RunState says whether a run has ended.
type RunState string

// The states of a run.
const (
	RunRunning RunState = "running"
	RunEnded   RunState = "ended"
)

// Run is one command in a sandbox.
type Run struct {
	ID        string    `json:"id"`
	Sandbox   string    `json:"sandbox" doc:"The sandbox's name."`
	Command   []Text    `json:"command" doc:"Empty for the user's shell."`
	TTY       bool      `json:"tty"`
	State     RunState  `json:"state" enum:"running,ended"`
	StartedAt time.Time `json:"started_at"`
	StartedBy string    `json:"started_by,omitempty" doc:"owner, or the id of a token."`
	StartedAs *Holder   `json:"started_as,omitempty" doc:"Absent on the owner's socket."`
	TraceID   string    `json:"trace_id,omitempty" doc:"That of the request which started it, if that was an MCP call, had a traceparent, or was traced."`
	Attached  bool      `json:"attached,omitempty" doc:"It was made with attach, so its terminal and its size are its owner's."`

	EndedAt     *time.Time `json:"ended_at,omitempty"`
	ExitCode    *int       `json:"exit_code,omitempty"`
	Reason      string     `json:"reason,omitempty" enum:"exited,signaled,timeout,oom,disk,denied"`
	Signal      string     `json:"signal,omitempty"`
	OutputBytes int64      `json:"output_bytes"`
	Denied      []Denial   `json:"denied_syscalls,omitempty"`
	Blocked     []Blocked  `json:"blocked,omitempty" doc:"The first 64 connections and commands that were refused."`
	Notes       []Warning  `json:"notes,omitempty" doc:"What the exit code does not tell."`
	Outcome     *Outcome   `json:"outcome,omitempty" doc:"What became of a sandbox that was made for this run."`
}

// Denial counts the times that a system call was refused.
type Denial struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	Probe bool   `json:"probe,omitempty" doc:"Programs try this call and do without."`
}

// Output is what the log holds of a run's output.
type Output struct {
	Stdout       string `json:"stdout"`
	Stderr       string `json:"stderr"`
	StdoutBase64 []byte `json:"stdout_base64,omitempty" doc:"The exact bytes, where they are not UTF-8."`
	StderrBase64 []byte `json:"stderr_base64,omitempty" doc:"The exact bytes, where they are not UTF-8."`
	OmittedBytes int64  `json:"omitted_bytes,omitempty" doc:"How much is missing between the head and the tail."`
}

// Masking says whether keys of known formats are hidden in a run's output. With
// "" they are, except on the owner's stream of a live run.
type Masking string

// The choices. Only the owner may choose MaskOff.
const (
	MaskOn  Masking = "on"
	MaskOff Masking = "off"
)

// RunResult is a run with its output, which is empty unless it was waited for.
type RunResult struct {
	Run
	Output
}

// Outcome is what became of a sandbox that was made for one command.
type Outcome struct {
	Kept    bool         `json:"kept"`
	Summary Summary      `json:"summary" doc:"The draft as it was kept or dropped."`
	Applied *ApplyResult `json:"applied,omitempty"`
	Error   *Error       `json:"error,omitempty" doc:"Why the draft could not be applied or judged. It is then kept."`
}

// Signal names a signal for a run's process group.
type Signal struct {
	Signal string `json:"signal" example:"INT"`
}

// The first byte of a binary message on a run's stream. The rest is data.
const (
	ChannelStdin  = 0
	ChannelStdout = 1
	ChannelStderr = 2
	// ChannelReply is input that a terminal sends by itself, in answer to a
	// query. Of several who watch, only one is heard.
	ChannelReply = 3
)

// InputWindow is how much input an owner who acknowledges may have under way.
const InputWindow = 1 << 20

// The types of a [Control].
const (
	// From the client.
	ControlAck    = "ack"
	ControlEOF    = "eof"
	ControlResize = "resize"
	ControlSignal = "signal"
	// From the manager. The last is always an end or an error.
	ControlBacklog  = "backlog"
	ControlSize     = "size"
	ControlGap      = "gap"
	ControlInputAck = "input_ack"
	ControlEnd      = "end"
	ControlError    = "error"
)

// Control is a text message on a run's stream.
type Control struct {
	Type string `json:"type"`
	// Offset is how much output (ack) or input (input_ack) has been consumed,
	// or how much output there was when the stream opened (backlog).
	Offset int64 `json:"offset,omitempty"`
	// Bytes is the length of a gap: output that the log no longer holds.
	Bytes  int64  `json:"bytes,omitempty"`
	Rows   uint16 `json:"rows,omitempty"`
	Cols   uint16 `json:"cols,omitempty"`
	Signal string `json:"signal,omitempty"`
	Run    *Run   `json:"run,omitempty"`
	Error  *Error `json:"error,omitempty"`
}
