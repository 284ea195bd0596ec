package api

// NewReview stands in for a review's id, and pins the draft as it is now.
const NewReview = "new"

// Flag says why a change deserves a closer look.
type Flag struct {
	Code    string `json:"code" doc:"runs_on_host, link_leaves or, in a branch, ignored"`
	Message string `json:"message"`
}

// Hunks names part of one file's change.
type Hunks struct {
	Path     Text   `json:"path"`
	Revision string `json:"revision" doc:"That of the change whose patch was counted."`
	Hunks    []int  `json:"hunks" minItems:"1" maxItems:"100000" doc:"Their places in the file's patch, from 0."`
}

// What a [Resolution] can take.
const (
	TakeDraft   = "draft"
	TakeProject = "project"
	TakeContent = "content"
)

// Resolution settles a conflict.
type Resolution struct {
	Path     Text   `json:"path"`
	Revision string `json:"revision" doc:"That of the change, which follows the project's side too."`
	Take     string `json:"take" enum:"draft,project,content"`
	Content  Text   `json:"content,omitempty" doc:"The whole file, to take content."`
}

// Conflict is a path that the project and the draft have both changed.
type Conflict struct {
	Path     Text    `json:"path"`
	Revision string  `json:"revision"`
	Reason   string  `json:"reason"`
	Chunks   []Chunk `json:"chunks" doc:"The merged file in order. Empty unless both sides are text."`
}

// Chunk is lines that merged, or else the three versions of lines that did not.
type Chunk struct {
	Conflict bool `json:"conflict"`
	Text     Text `json:"text"`
	Project  Text `json:"project"`
	Base     Text `json:"base"`
	Draft    Text `json:"draft"`
}

// UndoResult is what an undo did to the project.
type UndoResult struct {
	Undone   []Change `json:"undone" doc:"The changes of the apply that was reversed."`
	Reopened []Text   `json:"reopened,omitempty" doc:"The conflicts that it had settled for the project's side."`
	Missing  []Text   `json:"missing,omitempty" doc:"Those of both that the draft's changes do not list, since the draft has moved on."`
	Warnings []string `json:"warnings,omitempty" doc:"What failed after the project was put back."`
}

// Sync asks to move a draft onto the project's present state.
type Sync struct {
	Resolutions []Resolution `json:"resolutions,omitempty" maxItems:"10000"`
}

// SyncResult is what a sync did.
type SyncResult struct {
	Moved    bool   `json:"moved" doc:"False if the project had not changed, and then nothing was stopped."`
	Merged   []Text `json:"merged" doc:"The files that both sides had changed."`
	Rebased  int    `json:"rebased" doc:"How many of the draft's commits were rebased."`
	Snapshot string `json:"snapshot,omitempty" doc:"The one that holds the state before."`
}
