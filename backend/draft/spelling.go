package draft

import (
	"cmp"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// lists reports whether a path's folder has its very name. A Mac or Windows
// would also find a file by another, and a rename from a to A would then pass
// for a deletion. Windows fails on names that it cannot hold.
func (h *host) lists(path string) bool {
	if !h.checkout.System.IgnoresCase() {
		return true
	}
	dir, name := tree.Split(path)
	names, known := h.listed[dir]
	if !known {
		names = h.names(cmp.Or(dir, "."))
		h.listed[dir] = names
	}
	_, found := slices.BinarySearch(names, name)
	return found
}

// asKept gives now the bits of like that the host has nowhere to keep.
func (h *host) asKept(now, like tree.Entry) tree.Entry {
	if h.checkout.System == hostpath.Windows && now.Kind == like.Kind {
		if now.Kind == tree.File {
			like.Perm = like.Perm&^0o200 | now.Perm&0o200
		}
		now.Perm = like.Perm
	}
	return now
}
