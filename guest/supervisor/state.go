//go:build linux

// Package supervisor is the guest: it holds the sandboxes of one machine and
// does what the manager asks. It outlives its connections.
package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strconv"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// All that lies in the guest's folder.
const (
	formatFile   = "format.json"
	lockFile     = "lock"
	heldFile     = "held"
	logFile      = "log"
	cgroupsFile  = "cgroups.json"
	sandboxesDir = "sandboxes"
	layersDir    = "layers"
	trashDir     = "trash"
	etcDir       = "etc"
)

// formatVersion covers the guest's folder and all in it. Format 2 adds layers
// and snapshots. A guest of format 1 would lay a frozen draft on the project.
const formatVersion = 2

type format struct {
	Version int `json:"version"`
	// BorrowedID owns the drafts of a guest that was started as root.
	BorrowedID int `json:"borrowed_id,omitempty"`
}

// loadFormat checks the folder that the process is in, and marks it if it is new or older.
func loadFormat(root bool) (format, error) {
	f := format{Version: formatVersion}
	data, err := os.ReadFile(formatFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if root {
			f.BorrowedID = unusedID()
		}
		return f, writeJSON(formatFile, f)
	case err == nil:
		err = json.Unmarshal(data, &f)
	}
	switch {
	case err != nil:
		return f, fmt.Errorf("read the guest's %s: %w", formatFile, err)
	case f.Version > formatVersion:
		return f, wire.Errorf("newer_data", "the drafts are in format %d, and this Draftbox knows only %d", f.Version, formatVersion).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	case root != (f.BorrowedID != 0):
		return f, wire.Errorf("wrong_user", "these drafts were made by another user").
			Hintf("Root and ordinary users each need their own DRAFTBOX_HOME.")
	case f.Version < formatVersion:
		f.Version = formatVersion
		return f, writeJSON(formatFile, f)
	}
	return f, nil
}

// unusedID picks a uid and gid from a range that neither Debian nor systemd hands out.
func unusedID() int {
	for id := 60900; ; id++ {
		_, noUser := user.LookupId(strconv.Itoa(id))
		_, noGroup := user.LookupGroupId(strconv.Itoa(id))
		if noUser != nil && noGroup != nil {
			return id
		}
	}
}

func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func writeRecord(path string, v any) error {
	data, err := wire.Marshal(v)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func readRecord(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return wire.Unmarshal(data, v)
}

// label lets a draft be listed when the manager's database has lost it.
type label struct {
	Name, Project, GitDir string
	// Base is what the draft last lay on. Those layers are never deleted.
	Base wire.Stacks
}

func labelOf(spec wire.Spec) label {
	return label{Name: spec.Name, Project: spec.Project, GitDir: spec.GitDir, Base: spec.Base}
}

// relabel records the base that a sandbox is about to start on.
func relabel(dir layer.Dir, spec wire.Spec) error {
	old, _ := readLabel(dir)
	if slices.Equal(old.Base.Draft, spec.Base.Draft) && slices.Equal(old.Base.Git, spec.Base.Git) {
		return nil
	}
	if err := writeRecord(dir.Label()+".new", labelOf(spec)); err != nil {
		return err
	}
	return os.Rename(dir.Label()+".new", dir.Label())
}

func readLabel(dir layer.Dir) (l label, err error) { return l, readRecord(dir.Label(), &l) }

// checkID keeps an id fit to be a file's and a cgroup's name.
func checkID(id string) error {
	valid := id != "" && len(id) <= 64
	for _, c := range []byte(id) {
		valid = valid && (c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '_')
	}
	if !valid {
		return wire.Errorf(wire.CodeNotFound, "%q is not an id", id).Hintf("See `draftbox ls`.")
	}
	return nil
}
