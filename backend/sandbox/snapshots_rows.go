package sandbox

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const snapshotPrefix = "snap_"

// snapshot is a row of snapshots, less its base record, which can be large.
type snapshot struct {
	ID, Name  string
	CreatedAt time.Time
	Tops      frozenBase
	snapshotFacts
}

// snapshotFacts's JSON is part of the database's format.
type snapshotFacts struct {
	Reason string `json:"reason"`
	Run    string `json:"run,omitempty"`
	Bytes  int64  `json:"bytes"`
	// OwnerNamed keeps it from being deleted by an agent.
	OwnerNamed bool `json:"owner_named,omitempty"`

	// The rest is what a sandbox's config says of its base.
	Hidden        []api.Text    `json:"hidden,omitempty"`
	HiddenCount   int           `json:"hidden_count,omitempty"`
	Warnings      []api.Warning `json:"warnings,omitempty"`
	HiddenTracked []api.Text    `json:"hidden_tracked,omitempty"`
}

// newSnapshot describes the present of r, whose base is frozen.
func newSnapshot(r record, reason string) snapshot {
	return snapshot{ID: store.NewID(snapshotPrefix), Tops: *r.Frozen, snapshotFacts: snapshotFacts{
		Reason: reason, Hidden: r.Hidden, HiddenCount: r.HiddenCount, Warnings: r.Warnings, HiddenTracked: r.HiddenTracked,
	}}
}

// putIn gives r the base that the snapshot has.
func (n snapshot) putIn(r *record) {
	r.Frozen, r.Hidden, r.HiddenCount, r.HiddenTracked = &n.Tops, n.Hidden, n.HiddenCount, n.HiddenTracked
	r.Warnings = slices.DeleteFunc(slices.Clone(r.Warnings), aboutBase)
	for _, w := range n.Warnings {
		if aboutBase(w) {
			r.Warnings = append(r.Warnings, w)
		}
	}
}

func (n snapshot) named() bool { return n.Reason == api.SnapshotNamed }

func (n snapshot) api() api.Snapshot {
	return api.Snapshot{ID: n.ID, Name: n.Name, Reason: n.Reason, Run: n.Run, CreatedAt: n.CreatedAt, Bytes: n.Bytes}
}

func (n snapshot) insert(tx store.Tx, sandbox string, base *draft.Base) error {
	facts, err := json.Marshal(n.snapshotFacts)
	if err != nil {
		return err
	}
	encoded, err := base.Marshal()
	if err != nil {
		return err
	}
	return tx.InsertSnapshot(tx.Ctx, db.InsertSnapshotParams{
		SandboxID: sandbox, ID: n.ID, Name: n.Name, CreatedAt: n.CreatedAt.UnixNano(), DraftTop: n.Tops.Draft, GitTop: n.Tops.Git, Base: encoded, Record: facts,
	})
}

func (n snapshot) update(tx store.Tx, sandbox string) error {
	facts, err := json.Marshal(n.snapshotFacts)
	if err != nil {
		return err
	}
	return tx.UpdateSnapshot(tx.Ctx, db.UpdateSnapshotParams{SandboxID: sandbox, ID: n.ID, Record: facts})
}

// timeline is the snapshots of one sandbox, newest first.
type timeline []snapshot

func (s *Service) timeline(sandbox string) (timeline, error) {
	rows, err := s.Store.ListSnapshots(context.Background(), sandbox)
	list := make(timeline, len(rows))
	for i, row := range rows {
		list[i] = snapshot{ID: row.ID, Name: row.Name, CreatedAt: time.Unix(0, row.CreatedAt).UTC(), Tops: frozenBase{Draft: row.DraftTop, Git: row.GitTop}}
		if err := json.Unmarshal(row.Record, &list[i].snapshotFacts); err != nil {
			return nil, err
		}
	}
	return list, err
}

// newest has no ID where there is none.
func (t timeline) newest() snapshot {
	if len(t) == 0 {
		return snapshot{}
	}
	return t[0]
}

// find takes a name or an id.
func (t timeline) find(name string) (snapshot, bool) {
	if i := slices.IndexFunc(t, func(n snapshot) bool { return n.Name == name || n.ID == name }); i >= 0 {
		return t[i], true
	}
	return snapshot{}, false
}

func (t timeline) named() timeline {
	return slices.DeleteFunc(slices.Clone(t), func(n snapshot) bool { return !n.named() })
}

// nextName counts on from the highest number that follows stem.
func (t timeline) nextName(stem string) string {
	var highest uint64
	for _, n := range t {
		if rest, ok := strings.CutPrefix(n.Name, stem); ok {
			if number, err := strconv.ParseUint(rest, 10, 31); err == nil {
				highest = max(highest, number)
			}
		}
	}
	for {
		highest++
		name := stem + strconv.FormatUint(highest, 10)
		if _, taken := t.find(name); !taken {
			return name
		}
	}
}

func (s *Service) findSnapshot(r record, name string) (snapshot, error) {
	all, err := s.timeline(r.ID)
	n, found := all.find(name)
	if err == nil && !found {
		err = errNoSnapshot(r.Name, name)
	}
	return n, err
}

func errNoSnapshot(sandbox, name string) error {
	return api.Errorf(api.CodeNotFound, "sandbox %s has no snapshot %.80q", sandbox, name).Hintf("See `draftbox snap ls %s`.", sandbox)
}

// baseAt returns the base record as it was at a snapshot, or for "" as it is.
func (s *Service) baseAt(r record, snapshot string) (*draft.Base, error) {
	if snapshot == "" {
		return s.base(r)
	}
	encoded, err := s.Store.GetSnapshotBase(context.Background(), db.GetSnapshotBaseParams{SandboxID: r.ID, ID: snapshot})
	if store.IsMissing(err) {
		return nil, errNoSnapshot(r.Name, snapshot)
	} else if err != nil {
		return nil, err
	}
	return draft.UnmarshalBase(encoded)
}

// sameBase reports whether a snapshot has the tops of r, and the given base record.
func (s *Service) sameBase(r record, base *draft.Base, n snapshot) bool {
	if n.ID == "" || n.Tops != *r.Frozen {
		return false
	}
	then, err := s.baseAt(r, n.ID)
	return err == nil && reflect.DeepEqual(then, base)
}
