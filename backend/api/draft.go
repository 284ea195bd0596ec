package api

// The statuses of a [Change].
const (
	Added    = "A"
	Modified = "M"
	Deleted  = "D"
)

// Change is one path at which a draft differs from its project. A folder is
// listed only where no change beneath it tells the same.
type Change struct {
	Path     Text     `json:"path" doc:"Relative to the project."`
	Status   string   `json:"status" enum:"A,M,D"`
	Kind     string   `json:"kind" enum:"file,link,folder"`
	Size     int64    `json:"size"`
	Conflict string   `json:"conflict,omitempty" doc:"What the host has done to this path since, which bars applying it."`
	Revision string   `json:"revision,omitempty" doc:"Opaque. It differs once the project or the draft has written to this path."`
	Merges   bool     `json:"merges,omitempty" doc:"The project has changed too, and an apply merges the two."`
	Flags    []Flag   `json:"flags,omitempty"`
	AlsoIn   []string `json:"also_in,omitempty" doc:"The project's other sandboxes that have changed this path."`
	Modes    string   `json:"modes,omitempty" example:"644 755" doc:"Before and after, where they differ."`
	Lines    *Lines   `json:"lines,omitempty" doc:"Only when asked for."`
}

// Lines counts what a change adds and deletes.
type Lines struct {
	Added   int  `json:"added"`
	Deleted int  `json:"deleted"`
	Binary  bool `json:"binary"`
}

// Held is a write that apply leaves out.
type Held struct {
	Path   Text   `json:"path"`
	Reason string `json:"reason"`
}

// Summary counts what a draft holds.
type Summary struct {
	Changes int  `json:"changes"`
	Ignored int  `json:"ignored" doc:"Files that git ignores. They are never applied."`
	Held    int  `json:"held" doc:"Other writes that are never applied."`
	Commits bool `json:"commits" doc:"The draft's repository has commits of its own."`
}

// Changes is how a draft differs from its project.
type Changes struct {
	Changes []Change `json:"changes"`
	Held    []Held   `json:"held" doc:"The first 100."`
	Summary Summary  `json:"summary"`
	Review  string   `json:"review,omitempty" doc:"The review that was read."`
	CanUndo bool     `json:"can_undo,omitempty" doc:"An apply can be undone."`
}

// Selection names part of a draft.
type Selection struct {
	Paths       []Text       `json:"paths,omitempty" maxItems:"10000" doc:"Files or folders, relative to the project. None means all."`
	Revisions   []string     `json:"revisions,omitempty" maxItems:"200000" doc:"Those of the changes that were seen. If any other change is selected, nothing is done."`
	Review      string       `json:"review,omitempty" doc:"Apply the draft as this review pinned it, whatever was written since."`
	Hunks       []Hunks      `json:"hunks,omitempty" maxItems:"10000" doc:"Parts of files, besides paths. With these, no paths means none."`
	Resolutions []Resolution `json:"resolutions,omitempty" maxItems:"10000" doc:"For an apply: how to settle conflicts among the selected paths."`
}

// ApplyResult is what an apply wrote to the project, and what it left out.
type ApplyResult struct {
	Applied []Change `json:"applied"`
	Held    []Held   `json:"held" doc:"The first 100."`
	Summary Summary  `json:"summary" doc:"Of the selected paths, before the apply."`
	// MayHoldDeleted keeps the sandbox of a `run --apply`.
	MayHoldDeleted bool `json:"may_hold_deleted,omitempty" doc:"A deleted file may have moved to a path that was left out, so that only the draft has it."`
	// Overwritten keeps the sandbox from a plain `rm`.
	Overwritten []Text `json:"overwritten,omitempty" doc:"Where a resolution replaced the project's side, which only an undo brings back."`
}

// DiscardResult is what a discard took out of the draft.
type DiscardResult struct {
	Discarded []Change `json:"discarded"`
	Ignored   int      `json:"ignored,omitempty" doc:"How many git-ignored files went too."`
	Commits   bool     `json:"commits,omitempty" doc:"The draft's commits went too."`
	Snapshot  string   `json:"snapshot,omitempty" doc:"Restore this to undo it. A live base has none."`
}
