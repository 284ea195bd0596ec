//go:build !darwin && !windows

package hostpath

import "path/filepath"

// Real returns the one spelling of a path that exists, without links.
func Real(path string) (string, error) { return filepath.EvalSymlinks(path) }
