package wire

import "github.com/draftbox-dev/draftbox/guest/tree"

// The calls about drafts. They work on stopped sandboxes too.
const (
	// ScanDraft lists the sandbox's writes in batches, parents first.
	ScanDraft Op[string, Scan] = "draft.scan"
	// HashFiles returns the SHA-256 of each written file, or nil for one that is gone.
	HashFiles Op[Paths, [][]byte] = "draft.hash"
	// ReadFile sends one written file as Data frames and then End.
	ReadFile Op[FileRef, Nothing] = "draft.read"
	// DropWrites lets the base show through at these paths again.
	DropWrites Op[Drop, Nothing] = "draft.drop"
)

// Scan is one batch of a sandbox's writes. Writes to a repository outside the
// project are listed beneath ".git".
type Scan struct {
	Entries []tree.Entry
	More    bool
}

// Paths names files of one draft.
type Paths struct {
	Sandbox string
	Paths   []string
	// Snapshot names one to read in place of the present writes.
	Snapshot string
}

// FileRef names a written file as it was scanned. Reading fails if it has
// changed since.
type FileRef struct {
	Sandbox string
	Entry   tree.Entry
	// Snapshot names one to read in place of the present writes.
	Snapshot string
}

// IndexPath is where a draft has its git index.
const IndexPath = ".git/index"

// Drop names writes to forget.
type Drop struct {
	Sandbox string
	// Paths are dropped with all beneath them. "" is the whole draft, with its repository.
	Paths []string
	// Applied entries are dropped only if they are as they were scanned, and no
	// process could still be writing to them. Folders come after what they hold.
	Applied []tree.Entry
	// Index is a hash. The draft's git index is dropped if it still has that, and reviews stay good.
	Index []byte
	Base  Stacks
}
