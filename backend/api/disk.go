package api

// Disk is the space that Draftbox holds.
type Disk struct {
	TotalBytes int64         `json:"total_bytes"`
	FreeBytes  int64         `json:"free_bytes"`
	BaseBytes  int64         `json:"base_bytes" doc:"Frozen bases, which sandboxes share."`
	ImageBytes int64         `json:"image_bytes" doc:"Images as they are stored."`
	Sandboxes  []SandboxDisk `json:"sandboxes" doc:"Largest first."`
	Limits     DiskLimits    `json:"limits"`
	Alerts     []Warning     `json:"alerts"`
}

// SandboxDisk is the space that one sandbox holds.
type SandboxDisk struct {
	Name          string `json:"name"`
	WriteBytes    int64  `json:"write_bytes" doc:"Its draft, home, caches and /tmp."`
	SnapshotBytes int64  `json:"snapshot_bytes" doc:"With what undo keeps."`
}

// DiskLimits bound the space of all sandboxes together. Zero means none.
type DiskLimits struct {
	CapBytes   int64 `json:"cap_bytes" doc:"Past this total, no sandbox, fork or named snapshot is made."`
	AlertBytes int64 `json:"alert_bytes" doc:"A sandbox that holds more draws an alert."`
}

// SetDiskLimits changes the limits that it names.
type SetDiskLimits struct {
	Cap   string `json:"cap,omitempty" example:"50g" doc:"A size, or none."`
	Alert string `json:"alert,omitempty" example:"5g" doc:"A size, or none."`
}

// Transfer is a project on its way to a machine.
type Transfer struct {
	Project    Text  `json:"project"`
	Files      int   `json:"files"`
	TotalFiles int   `json:"total_files" doc:"0 while the project is still being listed."`
	Bytes      int64 `json:"bytes"`
	TotalBytes int64 `json:"total_bytes"`
}
