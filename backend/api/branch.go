package api

// CreateBranch asks for a draft's commits as a branch of the project.
type CreateBranch struct {
	Branch string `json:"branch" minLength:"1" maxLength:"200"`
	Sign   bool   `json:"sign,omitempty" doc:"Sign the commits on the host, with the user's git settings."`
	Force  bool   `json:"force,omitempty" doc:"Replace a branch that has commits which the draft lacks."`
}

// Branch is a branch of the project that holds a draft's commits.
type Branch struct {
	Branch    string     `json:"branch"`
	Commit    string     `json:"commit" doc:"Where it points."`
	Commits   int        `json:"commits" doc:"How many of its commits the rest of the project lacks."`
	Replaced  string     `json:"replaced,omitempty" doc:"Where it pointed, if that is not in its history now."`
	Leftovers []Text     `json:"leftovers" doc:"The first 100 paths that the draft changed and did not commit."`
	Elsewhere bool       `json:"elsewhere,omitempty" doc:"The draft has more work: on other branches, or in stashes, worktrees, submodules or LFS."`
	Push      string     `json:"push" doc:"The command that pushes it."`
	Flags     []PathFlag `json:"flags" doc:"The first 100."`
}

// FlagIgnored is the code of a flag on a committed path that the project ignores.
const FlagIgnored = "ignored"

// PathFlag is a [Flag] on a path that a commit changes.
type PathFlag struct {
	Path Text `json:"path"`
	Flag
}
