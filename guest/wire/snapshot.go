package wire

// The calls about snapshots, which hold a sandbox's writes to its draft, its
// repository and its home. Each can be repeated safely.
const (
	// TakeSnapshot pauses the sandbox's processes briefly. It replies once the
	// snapshot would survive a power cut, and if it fails there is none.
	TakeSnapshot Op[Take, Taken] = "snapshot.take"
	// RestoreSnapshot needs a stopped sandbox, and ends its reviews. After a
	// failure with [CodeUntouched] the sandbox is as it was. After any other, the
	// call must be repeated before the sandbox is used.
	RestoreSnapshot Op[SnapshotRef, Nothing] = "snapshot.restore"
	// ForkSnapshot makes a new sandbox's folder. It holds the snapshot, by the same id, restored.
	ForkSnapshot Op[ForkTo, Nothing] = "snapshot.fork"
	// KeepSnapshots deletes a sandbox's other snapshots, but no review, and frees their space.
	KeepSnapshots Op[Keep, Nothing] = "snapshot.keep"
	// ScanSnapshot lists the writes to the draft exactly as [ScanDraft] did at the time.
	ScanSnapshot Op[SnapshotRef, Scan] = "snapshot.scan"
	// SnapshotBytes is the space that a sandbox's snapshots and reviews hold.
	SnapshotBytes Op[string, int64] = "snapshot.bytes"

	// PutWrites writes to a draft from outside, whether or not the sandbox runs.
	// The manager sends each tree.Entry as a Message, parents first, a file's
	// content as Data frames after it, and last End. One reply follows.
	//
	// Each entry takes the place of what is there in one step, except that a
	// folder keeps what it holds. A Deleted one makes the path absent. Folders
	// on the way are made, with the base's mode where that has them.
	PutWrites Op[Put, Nothing] = "draft.put"
)

// CodeUntouched is the code of a restore that failed before it changed anything.
const CodeUntouched = "not_restored"

// MaxReviews is how many reviews of a sandbox are kept. The one used longest ago goes first.
const MaxReviews = 8

// SnapshotRef names a snapshot or a review.
type SnapshotRef struct{ Sandbox, Snapshot string }

// Take asks for a snapshot.
type Take struct {
	SnapshotRef
	// Unless names a snapshot. If nothing has changed since that one, none is taken.
	Unless string
	// Layers must be on disk before the snapshot counts as taken.
	Layers []string

	// Review takes only the draft, with no pause and no sync, and can only be
	// read. If the newest review is the same, that one is the answer.
	Review bool
	// Skip lists the paths at and beneath which a review holds no content.
	Skip []string
}

// Taken answers [TakeSnapshot].
type Taken struct {
	// Snapshot is the one that holds the state: the new one, or an earlier one.
	Snapshot string
	// Bytes is what it added to the disk.
	Bytes int64
}

// ForkTo names a snapshot and the sandbox that it is to become.
type ForkTo struct {
	From SnapshotRef
	// Spec is as for [StartSandbox], which is left to the manager.
	Spec Spec
}

// Keep lists the snapshots that the manager knows.
type Keep struct {
	Sandbox   string
	Snapshots []string
}

// Put names the draft for [PutWrites].
type Put struct {
	Sandbox string
	Base    Stacks
	// Ahead has each Deleted entry hide a path that a live base is about to get.
	Ahead bool
}
