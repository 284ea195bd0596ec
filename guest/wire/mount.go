package wire

import "github.com/draftbox-dev/draftbox/guest/tree"

// The calls about mounts that were sent to the machine. All but PutMount work on stopped sandboxes too.
const (
	// ScanMount, HashMount and ReadMount are [ScanDraft], [HashFiles] and [ReadFile] for the writes to a mount.
	ScanMount Op[MountRef, Scan]       = "mount.scan"
	HashMount Op[MountPaths, [][]byte] = "mount.hash"
	ReadMount Op[MountFile, Nothing]   = "mount.read"
	// PutMount brings the host's changes into a mount of a running sandbox. The manager
	// sends each [HostChange] as a Message, a file's content as Data frames after it,
	// and last End. The reply counts off, from 0, those that were not made.
	PutMount Op[MountRef, []int] = "mount.put"
	// WasCutOff returns [Held.CutOff] of one sandbox.
	WasCutOff Op[string, bool] = "mount.cutoff"

	// ReadFiles returns the content of many small files, or nil for each that is not as it was listed.
	ReadFiles Op[Files, [][]byte] = "files.read"
)

// SentMount is a mount whose source is layers, with a folder of writes on top.
type SentMount struct {
	// Name is an id, and names the writes.
	Name   string
	Target string
	// Layers are topmost first. File names the one file of theirs to show, or is "".
	Layers   []string
	File     string
	Writable bool
	// Protected lists paths beneath a writable mount that stay read-only.
	Protected []string
}

// MountRef names a [SentMount].
type MountRef struct{ Sandbox, Mount string }

// MountPaths names files that were written to a mount.
type MountPaths struct {
	MountRef
	Paths []string
}

// MountFile names a written file as it was scanned.
type MountFile struct {
	MountRef
	Entry tree.Entry
}

// HostChange is one path as the host has it now. A folder is deleted only if it is empty.
type HostChange struct {
	Entry tree.Entry `cbor:"1,keyasint"`
	// Unless it is nil, the change is made only if the write at its path is
	// still Over, which has no Kind where there was none.
	Over *tree.Entry `cbor:"2,keyasint,omitempty"`
}

// MaxFilesBytes bounds the content that one [ReadFiles] asks for.
const MaxFilesBytes = 1 << 20

// Files names files of layers, or else the writes to a draft, a snapshot or a mount.
type Files struct {
	Sandbox, Snapshot, Mount string
	Entries                  []tree.Entry
	// Layers holds the layer of each entry, or is empty.
	Layers []string
}
