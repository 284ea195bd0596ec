package draft

import (
	"fmt"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// KindFolder is the Kind of a folder's [api.Change].
const KindFolder = "folder"

var kindNames = map[tree.Kind]string{tree.File: "file", tree.Link: "link", tree.Dir: KindFolder}

// Listed words the change of one path: a folder that takes a file's place is a
// deletion and an addition. With implied, a change beneath a folder tells that it came or went.
func Listed(path string, before, after tree.Entry, implied bool) (list []api.Change) {
	add := func(status string, e tree.Entry) {
		if e.Kind != 0 && (e.Kind != tree.Dir || status == api.Modified || !implied) {
			list = append(list, api.Change{Path: api.Text(path), Status: status, Kind: kindNames[e.Kind], Size: e.Size})
		}
	}
	if before.Kind == 0 || after.Kind == 0 || (before.Kind == tree.Dir) != (after.Kind == tree.Dir) {
		add(api.Deleted, before)
		add(api.Added, after)
		return list
	}
	if add(api.Modified, after); before.Kind == after.Kind && before.Perm != after.Perm {
		list[0].Modes = fmt.Sprintf("%03o %03o", uint32(before.Perm), uint32(after.Perm))
	}
	return list
}
