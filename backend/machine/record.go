package machine

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	recordVersion  = 1
	recordSuffix   = ".json"
	maxRecordBytes = 4 << 20
)

var (
	validName   = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$`)
	validID     = regexp.MustCompile(`^[0-9a-f]{12}$`)
	validMember = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,6}[a-z0-9])?$`)
)

// record is the file of a machine that a user added.
type record struct {
	Version int `json:"version"`
	Spec
	Members []memberRecord `json:"members,omitempty"`
}

// memberRecord is written before its member is made, and dropped after that is deleted.
type memberRecord struct {
	ID    string `json:"id"`
	Room  Room   `json:"room"`
	Stage stage  `json:"stage"`
}

// stage is what is known of a member's drafts.
type stage string

const (
	// planned has never been reached, so it holds none.
	planned stage = "planned"
	// found was left by an earlier manager, and has not been looked into.
	found stage = "found"
	used  stage = "used"
)

func addable(name string) bool {
	return validName.MatchString(name) && name != api.MachineLocal && name != api.MachineLima
}

func (f *Fleet) recordPath(name string) string { return filepath.Join(f.dir, name+recordSuffix) }

func (f *Fleet) read(name string) (r record, _ error) {
	path := f.recordPath(name)
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		err = json.NewDecoder(io.LimitReader(file, maxRecordBytes)).Decode(&r)
	}
	if r.Version > recordVersion {
		return r, api.Errorf(api.CodeMachineUnreachable, "%s was written by a newer Draftbox", path).Hintf("Upgrade Draftbox. The machine is untouched.")
	}
	if err == nil && !r.sound(name) {
		err = errors.New("it is damaged")
	}
	if err != nil {
		return r, api.Errorf(api.CodeMachineUnreachable, "%s cannot be read: %v", path, err).
			Hintf("Restore that file and run `draftbox shutdown`, or forget the machine with `draftbox machine rm -f %s`.", name)
	}
	return r, nil
}

func (r record) sound(name string) bool {
	seen := map[string]bool{}
	for _, m := range r.Members {
		if seen[m.ID] || !validMember.MatchString(m.ID) || !slices.Contains([]stage{planned, found, used}, m.Stage) {
			return false
		}
		seen[m.ID] = true
	}
	return r.Version == recordVersion && r.Name == name && validID.MatchString(r.ID)
}

// write leaves the old record or the new, whenever the power is cut.
func (f *Fleet) write(r record) error {
	r.Version = recordVersion
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = paths.Replace(f.recordPath(r.Name), data, nil)
	}
	return f.synced(r.Name, err)
}

// erase deletes a machine's record, and then its driver's files.
func (f *Fleet) erase(name string) error {
	if err := f.synced(name, os.RemoveAll(f.recordPath(name))); err != nil {
		return err
	}
	// What stays is cleared when the name is next added.
	_ = os.RemoveAll(filepath.Join(f.dir, name))
	return nil
}

// synced makes a change to the folder last, unless that failed with err.
func (f *Fleet) synced(name string, err error) error {
	if err == nil && runtime.GOOS != "windows" {
		var dir *os.File
		if dir, err = os.Open(f.dir); err == nil {
			err = errors.Join(dir.Sync(), dir.Close())
		}
	}
	if err != nil {
		return api.Errorf(api.CodeUnavailable, "the record of machine %s cannot be written: %v", name, err).Hintf("Check that you own %s, and that its disk has room.", f.dir)
	}
	return nil
}

// unreadable stands for a machine whose record was refused. Nothing is known of it, so its runs stay live.
type unreadable struct{ why error }

func (u unreadable) Dial(context.Context) (io.ReadWriteCloser, error) { return nil, u.why }
func (u unreadable) Start(context.Context) error                      { return u.why }
func (u unreadable) Stop(context.Context) error                       { return u.why }
func (u unreadable) CheckSize(api.MachineSize) error                  { return u.why }
func (u unreadable) Resize(context.Context, api.MachineSize) error    { return u.why }
func (u unreadable) Delete(context.Context) error                     { return u.why }
func (u unreadable) Log() []string                                    { return []string{u.why.Error()} }

func (u unreadable) Status(context.Context) api.Machine {
	return api.Machine{Kind: api.MachineUnknown, State: api.MachineUnreachable, Problem: ProblemOf(u.why)}
}
