package wire

// The calls about files as a running sandbox sees them. Each first replies with a message.
const (
	// StatPath describes a path without following a link at its end.
	StatPath Op[Place, PathInfo] = "path.stat"
	// ReadPath describes a file, and sends that many bytes as Data frames.
	ReadPath Op[Place, PathInfo] = "path.read"
	// WritePath takes Data frames and then End, and replies to each. The file
	// appears only at the End.
	WritePath Op[Place, PathInfo] = "path.write"
	// MakePath makes a link if there is a Target, and otherwise a folder.
	MakePath Op[Place, PathInfo] = "path.make"
)

// MaxListed is the most entries that one folder is described with.
const MaxListed = 10_000

// Place is a path in a sandbox, and what to make there.
type Place struct {
	Sandbox string
	Masks   Masks
	// Path is relative to the draft, or absolute.
	Path string
	// DraftOnly refuses a path that leaves the draft on its way.
	DraftOnly bool
	// Mode is nil for the usual one, or for the one that a folder has.
	Mode   *uint32
	Target string
	// Recursive has a watch cover the folders beneath.
	Recursive bool `cbor:",omitempty"`
}

// The kinds of a [PathInfo].
const (
	PathFile   = "file"
	PathFolder = "folder"
	PathLink   = "link"
	PathOther  = "other"
)

// PathInfo describes what is at a path.
type PathInfo struct {
	Name, Kind, Target string
	Mode               uint32
	Size               int64
	// Modified is in Unix seconds.
	Modified  int64
	Entries   []PathInfo
	Truncated bool
}
