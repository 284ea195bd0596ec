package hostpath

import (
	"path"
	"path/filepath"
	"strings"
)

// MayLeadOut judges the target of a link that lies depth folders beneath the top of a tree.
func MayLeadOut(target string, depth int) bool {
	if target = filepath.ToSlash(target); path.IsAbs(target) || filepath.VolumeName(target) != "" {
		return true
	}
	for step := range strings.SplitSeq(target, "/") {
		switch step {
		case "", ".":
		case "..":
			if depth--; depth < 0 {
				return true
			}
		default:
			// It may be a link itself, and then ".." could be anywhere.
			depth = 0
		}
	}
	return false
}
