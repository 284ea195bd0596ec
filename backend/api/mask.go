package api

// Mask asks for texts to be made fit for others to read.
type Mask struct {
	Texts []Text `json:"texts"`
}

// Masked holds the same texts, without stored secrets and keys of known formats.
type Masked struct {
	Texts    []Text `json:"texts"`
	Complete bool   `json:"complete" doc:"False if a stored secret could not be read, as while they are locked. A text may then still hold one."`
}
