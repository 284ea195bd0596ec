// Package paths names every file that the manager keeps on the user's computer.
package paths

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// HomeVar names the variable that puts all state and config in one folder.
const HomeVar = "DRAFTBOX_HOME"

// Home is where one Draftbox keeps its files.
type Home struct {
	State, Config string
}

// At returns the home that lies wholly in dir.
func At(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	return Home{State: dir, Config: dir}, err
}

// Find returns the home that the environment names, or the platform's usual one.
func Find() (Home, error) {
	if dir := os.Getenv(HomeVar); dir != "" {
		return At(dir)
	}
	config, configErr := os.UserConfigDir()
	state, stateErr := stateDir(config)
	if err := errors.Join(configErr, stateErr); err != nil {
		return Home{}, api.Errorf(api.CodeUnavailable, "there is no folder for Draftbox's files: %v", err).Hintf("Set HOME or %s.", HomeVar)
	}
	return Home{State: filepath.Join(state, "draftbox"), Config: filepath.Join(config, "draftbox")}, nil
}

func stateDir(config string) (string, error) {
	switch runtime.GOOS {
	case "darwin":
		return config, nil
	case "windows":
		return os.UserCacheDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// Private lists the folders that no sandbox may see, without links.
func (h Home) Private() (dirs []string) {
	own := []string{h.State, h.Config}
	if home, err := os.UserHomeDir(); err == nil {
		own = append(own, filepath.Join(home, Annex))
	}
	for _, dir := range own {
		if resolved, err := hostpath.Real(dir); err == nil && (len(dirs) == 0 || dirs[0] != resolved) {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// Socket is where the manager listens for its owner.
func (h Home) Socket() string { return filepath.Join(h.State, "manager.sock") }

// Lock is held by the one manager of this home.
func (h Home) Lock() string { return filepath.Join(h.State, "manager.lock") }

// Log is the manager's log.
func (h Home) Log() string { return filepath.Join(h.State, "manager.log") }

// Database is the manager's SQLite file.
func (h Home) Database() string { return filepath.Join(h.State, "draftbox.db") }

// AuditAnchor says, outside the database, where the audit log ends.
func (h Home) AuditAnchor() string { return filepath.Join(h.State, "audit.anchor") }

// SecretKey holds the key of the secrets, or says where it is.
func (h Home) SecretKey() string { return filepath.Join(h.State, "secrets.key") }

// CASeed is what the keys of the sandboxes' CAs follow from.
func (h Home) CASeed() string { return filepath.Join(h.State, "ca.seed") }

// E2BKeys holds the keys that `draftbox endpoint --e2b` prints.
func (h Home) E2BKeys() string { return filepath.Join(h.State, "e2b.keys") }

// Guest is the folder of the local machine's guest, which holds the drafts.
func (h Home) Guest() string { return filepath.Join(h.State, "guest") }

// Blobs holds, by hash, what a sandbox's applies wrote and replaced.
func (h Home) Blobs(sandbox string) string { return filepath.Join(h.State, "applied", sandbox) }

// Images holds the content of images, by digest.
func (h Home) Images() string { return filepath.Join(h.State, "images") }

// Mirror holds the folder in which a sandbox's draft is edited, beside its record.
func (h Home) Mirror(sandbox string) string { return filepath.Join(h.State, "mirrors", sandbox) }

// MirrorOutbox holds an edit on its way from a mirror to the draft.
func (h Home) MirrorOutbox(sandbox string) string { return filepath.Join(h.Mirror(sandbox), ".outbox") }

// Profiles holds the user's own profiles.
func (h Home) Profiles() string { return filepath.Join(h.Config, "profiles") }

// Presets holds the user's own presets of coding agents.
func (h Home) Presets() string { return filepath.Join(h.Config, "presets") }

// Tools holds a file for each MCP server that the user has registered.
func (h Home) Tools() string { return filepath.Join(h.Config, "tools") }

// ToolFolders holds the folder in which each of them runs.
func (h Home) ToolFolders() string { return filepath.Join(h.State, "tool-folders") }

// Program finds another of Draftbox's programs beside this one.
func Program(name string) (string, error) {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return near(name, ".")
}

// near looks in folders that are named from this program's own, whichever link started it.
func near(name string, dirs ...string) (string, error) {
	self, err := os.Executable()
	if resolved, linkErr := filepath.EvalSymlinks(self); linkErr == nil {
		self = resolved
	}
	for _, dir := range dirs {
		path := filepath.Join(filepath.Dir(self), dir, name)
		if _, statErr := os.Stat(path); err == nil && statErr == nil {
			return path, nil
		}
	}
	return "", api.Errorf(api.CodeUnavailable, "%s is not beside %s", name, self).
		Hintf("Keep Draftbox's files together, as they were built or unpacked. To have `draftbox` elsewhere, link to it.")
}
