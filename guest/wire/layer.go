package wire

import (
	"io/fs"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// The calls about the layers of frozen bases. A layer is whole or absent, and
// never changes.
const (
	// ListLayers returns the id of every layer, whole or lost.
	ListLayers Op[Nothing, []string] = "layer.list"
	// LostLayers returns those of the layers that are absent, or that a power cut may have damaged.
	LostLayers Op[[]string, []string] = "layer.lost"
	// PutLayer makes a layer. The guest first replies whether it can clone. The
	// manager then sends each [Pieces] as a Message, and their bytes as one Data frame.
	PutLayer Op[NewLayer, LayerReply] = "layer.put"
	// SquashLayers makes one layer that shows what a stack does, and shares its files.
	SquashLayers Op[Squash, Nothing] = "layer.squash"
	// SealWrites turns the writes of a stopped sandbox into layers, and leaves it none.
	SealWrites Op[Seal, Nothing] = "layer.seal"
	// ScanLayer lists a layer as [ScanDraft] does a draft.
	ScanLayer Op[string, Scan] = "layer.scan"
	// ReadLayer sends one file of a layer as Data frames and then End.
	ReadLayer Op[LayerFile, Nothing] = "layer.read"
	// DropLayers deletes layers, and returns those that it kept because a sandbox lies on them.
	DropLayers Op[[]string, []string] = "layer.drop"
)

// MaxStack is how many layers an overlay can lie on, since their names must fit in one mount option.
const MaxStack = 11

// NewLayer starts a layer.
type NewLayer struct {
	ID   string
	Perm fs.FileMode
	// Bytes and Entries are what it will take of the disk.
	Bytes   int64
	Entries int
	// Source is the folder of the host that is being sent, and Sample a file in
	// it. If the guest can clone that one, it may be asked to clone others.
	Source string
	Sample tree.Entry
}

// Pieces is one batch of a layer. A folder comes before what it holds.
type Pieces struct {
	Pieces []Piece
	// Report asks for a reply. Last does too, once the layer is in place.
	Report, Last bool
	// Look asks that the report have the stamps of some files.
	Look *Look `cbor:",omitempty"`
}

// Look names files of the layer that is being made, or of another.
type Look struct {
	Layer string
	Paths []string
}

// Stamp is how a file of a layer differs from its original. It is zero where there is no such file.
type Stamp struct {
	Inode   uint64 `cbor:"1,keyasint"`
	Changed int64  `cbor:"2,keyasint"`
}

// Owner is whose a sandbox on the host image sees its files to be.
type Owner struct{ UID, GID uint32 }

// Piece is an entry, or part of a file. It takes the place of an earlier file
// at its path, and one with no Kind only takes that away.
type Piece struct {
	Entry tree.Entry `cbor:"1,keyasint"`
	// Length bytes belong at Offset. What no piece covers is a hole.
	Offset int64 `cbor:"2,keyasint,omitempty"`
	Length int   `cbor:"3,keyasint,omitempty"`
	// Continues is set on all pieces of a file but its first, and More on all but its last.
	Continues bool `cbor:"4,keyasint,omitempty"`
	More      bool `cbor:"5,keyasint,omitempty"`
	// Clone takes the content from the source, if the file there is still the Entry.
	Clone bool `cbor:"6,keyasint,omitempty"`
	// SameAs makes a file a hard link to an earlier one, and Opaque has a folder hide those beneath. Only images have them.
	SameAs string `cbor:"7,keyasint,omitempty"`
	Opaque bool   `cbor:"8,keyasint,omitempty"`
}

// LayerReply answers [PutLayer], and the [Pieces] that ask for it.
type LayerReply struct {
	Clones bool
	// Uncloned counts off, from 0 at the last reply, the clones that failed.
	Uncloned []int
	// Owner is in the first reply of a guest that knows [Look], and Stamps answers one.
	Owner  *Owner  `cbor:",omitempty"`
	Stamps []Stamp `cbor:",omitempty"`
}

// Squash names a new layer, and the stack that it stands for.
type Squash struct {
	ID    string
	Stack []string
}

// Seal names a sandbox, and the layers that its writes become. Git may be "".
type Seal struct{ Sandbox, Draft, Git string }

// LayerFile names a file of a layer.
type LayerFile struct{ Layer, Path string }
