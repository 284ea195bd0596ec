package api

// The values of [CreateSandbox.SetupMode].
const (
	SetupSkip  = "skip"
	SetupAgain = "again"
)

// The values of [Sandbox.Setup].
const (
	SetupRan    = "ran"
	SetupCached = "cached"
)

// A sandbox that waits for setup has these events. The Detail is the number of commands, and then "done" or "failed".
const (
	EventSetupStarted = "setup.started"
	EventSetupEnded   = "setup.ended"
)

// CodeSetupFailed is a setup command that did not exit 0.
const CodeSetupFailed Code = "setup_failed"

// Setup is setup commands that are running, or that ended in the last few seconds.
type Setup struct {
	ID          string   `json:"id"`
	Sandboxes   []string `json:"sandboxes" doc:"The names of those that wait for it."`
	Projects    []Text   `json:"projects" doc:"The project of each."`
	Ended       bool     `json:"ended"`
	Output      Text     `json:"output" doc:"The last 64 KiB of the commands and what they printed. Only the owner sees it."`
	OutputBytes int64    `json:"output_bytes" doc:"How much there was in all."`
}
