package api

// OpenMirror asks for a host folder that is kept the same as a draft.
type OpenMirror struct {
	Launch bool `json:"launch,omitempty" doc:"Open it in the user's editor, on the manager's computer."`
}

// Mirror is a host folder that is kept the same as a draft, both ways.
type Mirror struct {
	Path    Text   `json:"path"`
	Held    []Held `json:"held" doc:"The first 100 paths at which the two differ, with the reason."`
	Editor  string `json:"editor,omitempty" doc:"The program that was launched."`
	Problem string `json:"problem,omitempty" doc:"Why nothing is being mirrored just now."`
}
