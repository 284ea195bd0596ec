//go:build unix

package paths

import "os"

// MakePrivate makes a folder for its owner alone, unless it exists.
func MakePrivate(dir string) error { return os.MkdirAll(dir, 0o700) }
