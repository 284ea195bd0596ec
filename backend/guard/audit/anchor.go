package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	anchorFormat = 1
	// anchorSize is one sector, which a disk writes whole or not at all.
	anchorSize = 512
)

var errNoAnchor = errors.New("the anchor was missing or damaged")

// mark names an entry. The zero mark comes before the first.
type mark struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// anchored is the content of the anchor.
type anchored struct {
	Version int `json:"version"`
	// Synced was on the disk before it was named here.
	Synced mark `json:"synced"`
	// Latest was committed. A power cut may have lost it, so it holds only during the same Boot.
	Latest mark   `json:"latest"`
	Boot   string `json:"boot"`
}

// anchor is the file that says where the log ends.
type anchor struct {
	path, boot string

	mu             sync.Mutex
	file           *os.File
	latest, synced mark
}

// read returns the last entry that the database must have.
func (a *anchor) read() (must, synced mark, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := os.Open(a.path)
	if errors.Is(err, fs.ErrNotExist) {
		return must, synced, errNoAnchor
	} else if err != nil {
		return must, synced, err
	}
	defer file.Close()
	var content anchored
	switch err := json.NewDecoder(io.LimitReader(file, 8*anchorSize)).Decode(&content); {
	case content.Version > anchorFormat:
		return must, synced, api.Errorf(api.CodeNewerData, "%s is in format %d, and this Draftbox knows only %d", a.path, content.Version, anchorFormat).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	case err != nil || content.Version != anchorFormat || !content.Latest.valid() || !content.Synced.valid():
		return must, synced, errNoAnchor
	case a.boot != "" && content.Boot == a.boot:
		return content.Latest, content.Synced, nil
	}
	return content.Synced, content.Synced, nil
}

func (m mark) valid() bool { return m.Seq >= 0 && len(m.Hash) <= 66 }

// open takes up the file, or makes it.
func (a *anchor) open(latest, synced mark) error {
	file, err := os.OpenFile(a.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	a.close()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.file, a.latest, a.synced = file, latest, synced
	return a.write()
}

// create is open for an anchor that no power cut may take away again.
func (a *anchor) create(synced mark) error {
	if err := a.open(synced, synced); err != nil {
		return err
	}
	// Not every file system can sync a folder, and a lost anchor only raises an alarm.
	defer func() { _ = paths.SyncFolders(filepath.Dir(a.path)) }()
	return a.vouch(synced)
}

// write needs the lock.
func (a *anchor) write() error {
	if a.file == nil {
		return nil
	}
	content, err := json.Marshal(anchored{anchorFormat, a.synced, a.latest, a.boot})
	if err == nil {
		_, err = a.file.WriteAt(fmt.Appendf(nil, "%-*s\n", anchorSize-1, content), 0)
	}
	return err
}

func (a *anchor) marks() (latest, synced mark) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest, a.synced
}

// advance follows each commit, and so does not wait for the disk.
func (a *anchor) advance(latest mark) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.latest = latest
	return a.write()
}

// vouch records that the database has an entry on the disk.
func (a *anchor) vouch(synced mark) error {
	a.mu.Lock()
	a.synced = synced
	file, err := a.file, a.write()
	a.mu.Unlock()
	return errors.Join(err, file.Sync())
}

func (a *anchor) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file != nil {
		_ = a.file.Close()
		a.file = nil
	}
}
