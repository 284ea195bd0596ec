package draft

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
)

// CheckWritable refuses a writable mount that would show what the view hides.
// Such a mount is the host's own folder, with nothing between.
func (v View) CheckWritable(source string) error {
	v.private, v.expected = nil, nil
	mask := v.Mask(source)
	for path := range mask.Files {
		mask.Hidden = append(mask.Hidden, path)
	}
	for _, path := range mask.Hidden {
		return api.Errorf(api.CodeInvalidMount, "the rw mount of %s would show %q, which is kept from sandboxes", source, path).
			Hintf("Mount it ro, or mount a folder that holds nothing hidden.")
	}
	return nil
}

// The limits of the search for repositories beneath a writable mount.
const (
	maxMountEntries = 1_000_000
	maxRepositories = 100
)

// Repositories lists each .git beneath a writable mount, relative to it. It
// leaves out the private folders, which the mount will not show.
func Repositories(source string, private ...string) (found []string, _ error) {
	entries := 0
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(private, path) {
			return filepath.SkipDir
		}
		if entries++; entries > maxMountEntries || len(found) > maxRepositories {
			return api.Errorf(api.CodeTooLarge, "the rw mount of %s holds over %d files or %d repositories", source, maxMountEntries, maxRepositories).
				Hintf("Mount a smaller folder.")
		}
		if err != nil {
			return api.Errorf(api.CodeInvalidMount, "cannot look for repositories beneath the rw mount: %v", err).Hintf("Make it readable, or mount it ro.")
		}
		if rest, ok := relative(source, path); ok && gitrepo.IsGitPath(entry.Name()) {
			if found = append(found, rest); entry.IsDir() {
				return filepath.SkipDir
			}
		}
		return nil
	})
	return found, err
}
