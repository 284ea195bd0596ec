// Package rootfs brings images to machines as layers, and a sandbox's writes to its root back as one.
package rootfs

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// squashEvery layers become one, counted from the bottom, so that images made from one another share it.
const squashEvery = 8

// layerID is the same on every machine for the same content.
func layerID(diffIDs ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(diffIDs, " ")))
	return wire.ImageLayerPrefix + hex.EncodeToString(sum[:24])
}

// split returns an image's layers, topmost first: those to lie on as they are, and those to squash.
func split(diffIDs []string) (upper, lower []string) {
	var all []string
	for _, id := range slices.Backward(diffIDs) {
		// An overlay takes a layer once, and the topmost use says all that the others do.
		if !slices.Contains(all, id) {
			all = append(all, id)
		}
	}
	cut := len(all) - max(len(all)-1, 0)/squashEvery*squashEvery
	return all[:cut], all[cut:]
}

func layerIDs(diffIDs []string) (ids []string) {
	for _, diffID := range diffIDs {
		ids = append(ids, layerID(diffID))
	}
	return ids
}

// Stack names the layers that a sandbox lies on, topmost first, for an image's diff ids, lowest first.
func Stack(diffIDs []string) []string {
	upper, lower := split(diffIDs)
	if len(lower) == 0 {
		return layerIDs(upper)
	}
	return append(layerIDs(upper), layerID(lower...))
}
