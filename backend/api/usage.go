package api

import "time"

// Stats is what a sandbox uses at one moment. Its seconds and kills count from
// the sandbox's last start, so a rate is the difference of two samples.
type Stats struct {
	Time             time.Time `json:"time"`
	CPUSeconds       float64   `json:"cpu_seconds"`
	ThrottledSeconds float64   `json:"throttled_seconds" doc:"How long the CPU limit has held it back."`
	MemoryBytes      int64     `json:"memory_bytes" doc:"Without cached files."`
	Pids             int       `json:"pids" doc:"Processes and threads."`
	DiskBytes        int64     `json:"disk_bytes"`
	OOMKills         int64     `json:"oom_kills"`
	Limits           Limits    `json:"limits"`
}

// Process is one process of a sandbox.
type Process struct {
	PID         int     `json:"pid" doc:"As the sandbox numbers it."`
	Parent      int     `json:"parent"`
	Run         string  `json:"run" doc:"The run that started it, unless that was long ago."`
	Command     []Text  `json:"command" doc:"Its first 1,024 bytes."`
	State       string  `json:"state" doc:"The letter that ps shows."`
	Threads     int     `json:"threads"`
	MemoryBytes int64   `json:"memory_bytes" doc:"Resident."`
	CPUSeconds  float64 `json:"cpu_seconds"`
}

// UpdateSandbox changes limits at once. Those that it leaves out stay.
type UpdateSandbox struct {
	CPU    string `json:"cpu,omitempty" example:"1.5"`
	Memory string `json:"memory,omitempty" example:"256m"`
	Pids   int    `json:"pids,omitempty" minimum:"0"`
	Serial *bool  `json:"serial,omitempty" doc:"Run one command at a time. Only the owner turns it off, which starts all that wait."`
}

// AddMounts adds mounts to a sandbox in which nothing runs.
type AddMounts struct {
	Mounts []Text `json:"mounts" minItems:"1" maxItems:"64" doc:"HOST:GUEST[:ro|rw], with an absolute HOST. Each replaces any mount at its GUEST."`
}

// Collect asks for the removal of stopped sandboxes that hold nothing to review.
type Collect struct {
	OlderThan string   `json:"older_than,omitempty" example:"7d" doc:"How long ago they were last used; 24h by default."`
	DryRun    bool     `json:"dry_run,omitempty"`
	Only      []string `json:"only,omitzero" required:"false" maxItems:"10000" doc:"Names, such as those of a dry run. If it is given, no other sandbox is removed."`
}

// Collected is a stopped sandbox that was old enough to be removed.
type Collected struct {
	Name      string `json:"name"`
	Removed   bool   `json:"removed" doc:"In a dry run, that it would be."`
	KeptFor   string `json:"kept_for,omitempty" doc:"Why it was not."`
	DiskBytes int64  `json:"disk_bytes"`
}
