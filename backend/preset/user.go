package preset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// User is whose program and settings are looked for.
type User struct {
	Env []string
	// Private lists Draftbox's own folders, of which nothing is brought.
	Private []string
}

func (u User) getenv(name string) string {
	for _, entry := range slices.Backward(u.Env) {
		if key, value, _ := strings.Cut(entry, "="); hostpath.This.SameVariable(key, name) {
			return value
		}
	}
	return ""
}

func (u User) home() string {
	for _, name := range []string{"HOME", "USERPROFILE"} {
		if dir := u.getenv(name); filepath.IsAbs(dir) {
			return dir
		}
	}
	dir, _ := os.UserHomeDir()
	return dir
}

// locate returns where the user keeps a path of the home.
func (u User) locate(p Preset, at string) string {
	for folder, variable := range p.Moved {
		if rest, ok := strings.CutPrefix(at, folder+"/"); ok && filepath.IsAbs(u.getenv(variable)) {
			return filepath.Join(u.getenv(variable), rest)
		}
	}
	return filepath.Join(u.home(), at)
}

func within(name, dir string) bool {
	rest, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rest)
}
