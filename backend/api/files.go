package api

import "time"

// The kinds of a [FileEntry].
const (
	KindFile   = "file"
	KindFolder = "folder"
	KindLink   = "link"
	KindOther  = "other"
)

// FileEntry is what a sandbox has at a path.
type FileEntry struct {
	Name     Text      `json:"name"`
	Kind     string    `json:"kind" enum:"file,folder,link,other" doc:"Other is a FIFO, a socket or a device, which can only be listed."`
	Mode     string    `json:"mode" doc:"The nine permission bits in octal, as in 644."`
	Size     int64     `json:"size" doc:"A file's bytes, or 0."`
	Modified time.Time `json:"modified"`
	Target   Text      `json:"target,omitempty" doc:"Where a link leads."`
	Git      bool      `json:"git,omitempty" doc:"Some system takes this name for .git, so it is not safe to write on the host."`
}

// File is an entry and, for a folder, what it holds.
type File struct {
	FileEntry
	Entries   []FileEntry `json:"entries" doc:"At most 10,000, by name."`
	Truncated bool        `json:"truncated" doc:"The folder holds more."`
}

// MakeFile asks for a folder or a link.
type MakeFile struct {
	Kind   string `json:"kind" enum:"folder,link"`
	Mode   string `json:"mode,omitempty" doc:"For a folder, in octal. Without it a new one gets 755, and one that exists keeps its own."`
	Target Text   `json:"target,omitempty" doc:"For a link."`
}
