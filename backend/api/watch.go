package api

import "time"

// Glance is what a list shows of a sandbox besides its record.
type Glance struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Summary  *Summary  `json:"summary,omitempty" doc:"Absent until it has been counted, and without a project. It may be some seconds old."`
	LiveRuns int       `json:"live_runs"`
	CPU      []float64 `json:"cpu" doc:"Cores in use over the last 30 steps of 4 seconds, oldest first, with -1 for a step that has no sample. Empty if none has one."`
	Memory   int64     `json:"memory_bytes" doc:"At the last sample, or 0 unless it is running."`
}

// Sample is what a sandbox used at one moment, and what befell it since the sample before.
type Sample struct {
	Time        time.Time `json:"time"`
	CPU         *float64  `json:"cpu,omitempty" doc:"Cores in use. Absent in the first sample after a gap."`
	Throttled   bool      `json:"throttled" doc:"The CPU limit held it back."`
	MemoryBytes int64     `json:"memory_bytes"`
	Pids        int       `json:"pids"`
	DiskBytes   int64     `json:"disk_bytes"`
	OOMKills    int64     `json:"oom_kills"`
	Gap         bool      `json:"gap" doc:"Nobody looked for a while before it, or the sandbox was stopped."`
}

// Samples is a sandbox's use over the last five minutes, as far as anybody looked.
type Samples struct {
	Samples []Sample  `json:"samples" doc:"Oldest first."`
	Now     time.Time `json:"now"`
	Limits  Limits    `json:"limits"`
}

// Activity is one entry of a sandbox's timeline: a run, or an event that is not about a run.
type Activity struct {
	Time  time.Time `json:"time" doc:"Pass the last one as 'before' for the next page."`
	Run   *Run      `json:"run,omitempty"`
	Event *Event    `json:"event,omitempty"`
}
