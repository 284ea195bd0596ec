package frozen

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// NewestLife is how long a project's newest base is kept after its last use,
// so that the next sandbox need not send it all again.
const NewestLife = time.Hour

// touch notes that a base was asked for. The database is told at most once a minute.
func (l *Library) touch(top string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	row, now := l.layers[top], time.Now().UnixNano()
	if time.Duration(now-row.UsedAt) > time.Minute {
		row.UsedAt = now
		l.layers[top] = row
		// Should this fail, the base is only collected sooner.
		_ = l.store.TouchLayer(context.Background(), db.TouchLayerParams{ID: top, UsedAt: now})
	}
}

// Bytes is about the space that all layers take.
func (l *Library) Bytes() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return weigh(l.layers)
}

// weigh counts the files of a squashed layer once, though the layers that it stands for have them too.
func weigh(layers map[string]db.ListLayersRow) (total int64) {
	bottoms := map[string]int64{}
	for _, row := range layers {
		if row.Parent == "" {
			bottoms[row.Family] = max(bottoms[row.Family], row.Bytes)
		} else {
			total += row.Bytes
		}
	}
	for _, bytes := range bottoms {
		total += bytes
	}
	return total
}

// Collect deletes the layers of a machine beneath none of the bases that used lists, and
// returns the space that they took. It spares each project's newest base if
// that was asked for within keep. No pin is released while used runs.
func (l *Library) Collect(ctx context.Context, m *machine.Machine, used func() ([]string, error), keep time.Duration, dryRun bool) (freed int64, _ error) {
	// First, so that a layer which is made meanwhile is either not listed or pinned.
	held, err := machine.Call(ctx, m, "", wire.ListLayers, wire.Nothing{})
	if api.IsCode(err, api.CodeUnsupported) {
		// A guest from before there were layers serves on, and holds none.
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	// Or a squash could be told of a layer that is about to go.
	defer l.lockSquashing(m)()
	freed, unused, err := l.forget(m.Name, held, used, keep, dryRun)
	if err == nil && !dryRun && len(unused) > 0 {
		// What the guest keeps for a label's sake is met again the next time.
		_, err = machine.Call(ctx, m, "", wire.DropLayers, unused)
	}
	return freed, err
}

// Forget deletes the rows of the layers of a machine that is gone.
func (l *Library) Forget(m *machine.Machine) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	others := l.elsewhere(m.Name)
	if err := l.deleteRows(others); err != nil {
		return err
	}
	maps.DeleteFunc(l.layers, func(id string, _ db.ListLayersRow) bool { return !others[id] })
	maps.DeleteFunc(l.cached, func(id string, _ *cachedTree) bool { return !others[id] })
	return nil
}

// elsewhere returns the layers of all machines but one and its members. It needs the lock.
func (l *Library) elsewhere(name string) map[string]bool {
	ids := map[string]bool{}
	for id, row := range l.layers {
		if row.Machine != name && machine.HeadName(row.Machine) != name {
			ids[id] = true
		}
	}
	return ids
}

// forget deletes the rows of a machine's layers that are not needed, and returns those of held that are not.
func (l *Library) forget(on string, held []string, used func() ([]string, error), keep time.Duration, dryRun bool) (freed int64, unused []string, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tops, err := used()
	if err != nil {
		return 0, nil, err
	}
	tops = slices.AppendSeq(tops, maps.Keys(l.pins))
	newest := map[string]db.ListLayersRow{}
	for _, row := range l.layers {
		if row.Source != "" && row.Machine == on && row.CreatedAt > newest[row.Source].CreatedAt {
			newest[row.Source] = row
		}
	}
	for _, row := range newest {
		if time.Since(time.Unix(0, row.UsedAt)) < lifeOf(row, keep) {
			tops = append(tops, row.ID)
		}
	}
	needed := l.elsewhere(on)
	for _, top := range tops {
		ids, _ := l.lineage(top)
		for _, id := range append(ids, top, top+flatSuffix) {
			needed[id] = true
		}
	}
	left := maps.Clone(l.layers)
	maps.DeleteFunc(left, func(id string, _ db.ListLayersRow) bool { return !needed[id] })
	freed = weigh(l.layers) - weigh(left)
	if !dryRun && len(left) < len(l.layers) {
		if err := l.deleteRows(needed); err != nil {
			return 0, nil, err
		}
		l.layers = left
	}
	maps.DeleteFunc(l.cached, func(id string, c *cachedTree) bool { return !needed[id] || time.Since(c.usedAt) > cacheLife })
	return freed, slices.DeleteFunc(held, func(id string) bool { return needed[id] || strings.HasPrefix(id, wire.ImageLayerPrefix) }), nil
}

func (l *Library) deleteRows(needed map[string]bool) error {
	// Durably, or a power cut could bring back a sandbox whose base is gone.
	return l.store.WriteDurably(func(tx store.Tx) (err error) {
		for id := range l.layers {
			if !needed[id] && err == nil {
				err = tx.DeleteLayer(tx.Ctx, id)
			}
		}
		return err
	})
}
