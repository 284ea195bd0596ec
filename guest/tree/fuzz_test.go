package tree

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
)

// FuzzPath holds that a valid path is what the standard library says, and comes apart and together again.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"a", "a/b/c", "\xff/\n", "", ".", "..", "a/../b", "/a", "a/", "a//b", "a\x00", "...", strings.Repeat("a", MaxPath+1)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		valid := fs.ValidPath(strings.ToValidUTF8(path, "?")) && path != "." && len(path) <= MaxPath && !strings.Contains(path, "\x00")
		if ValidPath(path) != valid || (Entry{Path: path, Kind: File}.Check() == nil) != valid {
			t.Fatalf("%q is valid: %v", path, valid)
		} else if !valid {
			return
		}
		dir, name := Split(path)
		parents := slices.Collect(Parents(path))
		if Join(dir, name) != path || strings.Contains(name, "/") || len(parents) != strings.Count(path, "/") || dir != "" && parents[len(parents)-1] != dir {
			t.Fatalf("%q is %q in %q, beneath %q", path, name, dir, parents)
		}
		for _, parent := range parents {
			if !ValidPath(parent) || !Within(path, parent) || Within(parent, path) || Within(parent+"x", parent) {
				t.Errorf("%q is no parent of %q", parent, path)
			}
		}
	})
}
