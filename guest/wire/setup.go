package wire

import (
	"io/fs"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// SealSetup makes layers of what setup wrote in a stopped sandbox, which is then
// fit only for removal. It replies with the space that the home's layer takes.
const SealSetup Op[Built, int64] = "setup.seal"

// Built names the sandbox that ran setup, and what to keep of it.
type Built struct {
	Sandbox string
	// Home names the layer for the home and the caches, which goes in [Spec.Setup].
	Home string
	// Image finds the user's settings, which each sandbox gets afresh.
	Image ImageQuery

	// Draft names the layer for Keep, or is "".
	Draft string
	// Perm is that of its root, and Folders are the others that lead to Keep, parents first.
	Perm    fs.FileMode
	Folders []tree.Entry
	// Keep lists writes to the draft. Only Path and Opaque count.
	Keep []tree.Entry
}
