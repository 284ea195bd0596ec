package wire

// ReadRoot sends a sandbox's writes to its root, less what Draftbox generated, as the
// manager does for [PutLayer]. The sandbox's processes are paused meanwhile.
const ReadRoot Op[string, Pieces] = "root.read"

// CodeImageLost is the code of a start whose image has a layer that must be sent first.
const CodeImageLost = "image_lost"

// ImageLayerPrefix starts the ids of images' layers, which no frozen base has.
const ImageLayerPrefix = "im_"

// Root is an image that takes the place of the host image.
type Root struct {
	// Layers are topmost first.
	Layers []string
	Env    []string
	// Index is the path of the git index in a live base, or "".
	Index string
}
