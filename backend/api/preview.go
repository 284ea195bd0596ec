package api

// Preview is what a sandbox would be able to reach. Nothing was made.
type Preview struct {
	Sandbox    Sandbox `json:"sandbox" doc:"Without an id, and without a name unless one was asked for."`
	Toolchains []Text  `json:"toolchains" doc:"What it could read of the host besides the system's folders, the project and the mounts."`
	Caches     []Text  `json:"caches" doc:"The host's download caches, which would lie beneath its own."`
}

// Folder is a folder of the host, for choosing a project.
type Folder struct {
	Path      Text        `json:"path" doc:"Absolute, without links."`
	Parent    Text        `json:"parent,omitempty" doc:"Absent at the root."`
	Folders   []Subfolder `json:"folders" doc:"At most 1,000, by name, without those whose name starts with a dot."`
	Truncated bool        `json:"truncated"`
	Refusal   *Error      `json:"refusal,omitempty" doc:"Why it cannot be a project."`
}

// Subfolder is a folder in a [Folder].
type Subfolder struct {
	Name Text `json:"name"`
	Path Text `json:"path"`
	Git  bool `json:"git" doc:"It is the root of a repository."`
}
