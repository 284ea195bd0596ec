package api

import "time"

// Why a snapshot was taken. All but the first are removed in time.
const (
	SnapshotNamed   = "named"
	SnapshotRun     = "run"
	SnapshotRestore = "restore"
	SnapshotSync    = "sync"
	SnapshotDiscard = "discard"
	SnapshotFork    = "fork"
)

// Snapshot is a sandbox's base, draft and home at one moment.
type Snapshot struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Reason    string    `json:"reason" enum:"named,run,restore,sync,discard,fork" doc:"It was asked for, or taken after a run or before one of the others."`
	Run       string    `json:"run,omitempty" doc:"The last run that it follows."`
	CreatedAt time.Time `json:"created_at"`
	Bytes     int64     `json:"bytes" doc:"What it added to the disk."`
}

// CreateSnapshot asks for a snapshot.
type CreateSnapshot struct {
	Name string `json:"name,omitempty" doc:"As for a sandbox. Made up if absent."`
}

// RestoreResult is what a restore did.
type RestoreResult struct {
	Before      Snapshot `json:"before" doc:"Restore this to undo it."`
	StoppedRuns int      `json:"stopped_runs"`
}

// Fork asks for a new sandbox with the settings and the state of another.
type Fork struct {
	Name     string `json:"name,omitempty" doc:"Made up if absent."`
	Snapshot string `json:"snapshot,omitempty" doc:"Without it, the present state."`
}
