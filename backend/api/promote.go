package api

// Promotion names what to copy out of a sandbox, and where to.
type Promotion struct {
	Artifacts []Text `json:"artifacts" minItems:"1" maxItems:"1000" doc:"Files or folders of the sandbox: relative to the draft, or absolute. Each keeps its last name; one that ends in '/.' gives its contents."`
	To        Text   `json:"to" doc:"An absolute folder of the host. It is made if need be."`
	Force     bool   `json:"force,omitempty" doc:"Replace files and links that are there."`
}

// PromoteResult is what a promotion wrote, and what it left out.
type PromoteResult struct {
	To      Text   `json:"to" doc:"The folder, without links."`
	Files   []Text `json:"files" doc:"Files and links, relative to it."`
	Bytes   int64  `json:"bytes"`
	Held    []Held `json:"held" doc:"The first 100, by their paths in the sandbox."`
	LeftOut int    `json:"left_out" doc:"How many were held in all."`
}
