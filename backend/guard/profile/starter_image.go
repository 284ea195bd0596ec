package profile

import (
	"bytes"
	"fmt"
)

// WithImage sets the image in a starter, in place of any that it proposes.
func WithImage(starter []byte, image string) []byte {
	var kept []byte
	for line := range bytes.Lines(starter) {
		if !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("# ")), []byte("image:")) {
			kept = append(kept, line...)
		}
	}
	return fmt.Appendf(kept, "\n# The root file system that its sandboxes run on.\nimage: %q\n", image)
}
