package image

import (
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The limits, which docs/images.md states.
const (
	// maxBytes bounds an image, packed and unpacked.
	maxBytes = 64 << 30
	// What arrives may unpack to maxRatio times its size, and freeGrowth more.
	maxRatio   = 200
	freeGrowth = 512 << 20
	// maxWindow is the memory that a zstd stream may ask for.
	maxWindow = 128 << 20

	maxLayers   = 256
	maxDocument = 4 << 20
	// maxManifests bounds those that a message lists.
	maxManifests = 64
	maxMembers   = 20_000

	// These are for each layer.
	maxEntries   = 1_000_000
	maxNameBytes = 256 << 20
	maxSteps     = 50 * maxEntries
	maxDepth     = 128
	maxPart      = 255
	maxHops      = 40
)

// growth is how much may be unpacked from so many bytes.
func growth(received int64) int64 {
	return min(freeGrowth+maxRatio*min(received, maxBytes), maxBytes)
}

func errInvalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidImage, format, args...).Hintf("The image is damaged or unsafe. Make it again, or use another.")
}

func errTooLarge(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeTooLarge, format, args...).Hintf("Use a smaller image.")
}

func errBomb() error {
	return errTooLarge("the image unpacks to over %s plus %d times its size, or to over %s", wire.Size(freeGrowth), maxRatio, wire.Size(maxBytes)).
		Hintf("Leave huge empty or sparse files out of it.")
}
