package wire

// DescribeImage tells what the host image would show, and starts nothing.
const DescribeImage Op[ImageQuery, Image] = "image.describe"

// ImageQuery holds the fields of a [Spec] that shape the host image.
type ImageQuery struct {
	HostEnv map[string]string
	Project string
	// Private folders are covered wherever a listed path holds them.
	Private []string
}

// Image lists the paths of the machine that a sandbox can read, besides the
// system folders.
type Image struct{ Toolchains, Caches []string }
