package frozen

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	layerPrefix = "ly_"
	// maxCached stacks stay in memory, each for cacheLife after its last use.
	maxCached = 32
	cacheLife = 10 * time.Minute
)

// Library is the layers of all machines. Each lies on one, and so do those beneath it. A base is named by its top layer.
type Library struct {
	store   *store.Store
	machine machine.Router
	// background runs work that no caller waits for.
	background func(doing string, work func(context.Context) error)

	mu     sync.Mutex
	layers map[string]db.ListLayersRow
	// pins counts the holds on each top layer, also on one that is still being made.
	pins   map[string]int
	cached map[string]*cachedTree
	// chains holds the freezing of each source for each machine, while any caller is at it.
	chains    map[string]*chain
	transfers map[*progress]bool
	// squashing holds, by machine, a lock that is held for each squash.
	squashing sync.Map
}

type cachedTree struct {
	root   *node
	usedAt time.Time
}

// Open reads which layers there are.
func Open(ctx context.Context, st *store.Store, m machine.Router, background func(doing string, work func(context.Context) error)) (*Library, error) {
	l := &Library{
		store: st, machine: m, background: background, layers: map[string]db.ListLayersRow{}, pins: map[string]int{},
		cached: map[string]*cachedTree{}, chains: map[string]*chain{}, transfers: map[*progress]bool{},
	}
	rows, err := st.ListLayers(ctx)
	for _, row := range rows {
		l.layers[row.ID] = row
	}
	return l, err
}

// Pin keeps the layers of bases from clean-up until release is called.
func (l *Library) Pin(tops ...string) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pin(tops...)
}

func (l *Library) pin(tops ...string) (release func()) {
	for _, top := range tops {
		l.pins[top]++
	}
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, top := range tops {
			if l.pins[top]--; l.pins[top] == 0 {
				delete(l.pins, top)
			}
		}
	})
}

func errForgotten(id string) error {
	return api.Errorf("base_lost", "the frozen base is lost: the database does not know its layer %s", id).
		Hintf("Make a new sandbox. What this one wrote is in guest/sandboxes of Draftbox's state folder, until `draftbox rm -f`.")
}

// Layers lists the layers of a base, topmost first. There are none for "".
func (l *Library) Layers(top string) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lineage(top)
}

func (l *Library) lineage(top string) (ids []string, _ error) {
	if layer, base, grafted := strings.Cut(top, graftMark); grafted {
		above, aboveErr := l.lineage(layer)
		below, err := l.lineage(base)
		return append(above, below...), cmp.Or(aboveErr, err)
	}
	for id := top; id != ""; id = l.layers[id].Parent {
		if _, known := l.layers[id]; !known || len(ids) > len(l.layers) {
			return ids, errForgotten(id)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// tree returns what a base shows. It is nil for "".
func (l *Library) tree(top string) (*node, error) {
	l.mu.Lock()
	id, base, grafted := strings.Cut(top, graftMark)
	row, known := l.layers[id]
	if grafted {
		row.Parent = base
	}
	c := l.cached[top]
	if c != nil {
		c.usedAt = time.Now()
	}
	l.mu.Unlock()
	switch {
	case c != nil:
		return c.root, nil
	case top == "":
		return nil, nil
	case !known:
		return nil, errForgotten(top)
	}
	below, err := l.tree(row.Parent)
	if err != nil {
		return nil, err
	}
	manifest, err := l.store.GetManifest(context.Background(), id)
	if err != nil {
		return nil, err
	}
	layer, err := decode(manifest)
	if err != nil {
		return nil, err
	}
	return l.remember(top, overlay(below, layer, &id)), nil
}

func (l *Library) remember(top string, root node) *node {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.cached) >= maxCached {
		delete(l.cached, slices.MinFunc(slices.Collect(maps.Keys(l.cached)), func(a, b string) int { return l.cached[a].usedAt.Compare(l.cached[b].usedAt) }))
	}
	l.cached[top] = &cachedTree{&root, time.Now()}
	return &root
}

// record stores a layer that the guest has made. Its row's parent must be pinned.
func (l *Library) record(row db.ListLayersRow, layer *node) error {
	below, err := l.tree(row.Parent)
	if err != nil {
		return err
	}
	l.mu.Lock()
	if row.Family == "" {
		if row.Family = l.layers[row.Parent].Family; row.Parent == "" {
			row.Family = row.ID
		}
	}
	// After its parent, whatever the clock has done.
	row.UsedAt = time.Now().UnixNano()
	row.CreatedAt = max(row.UsedAt, l.layers[l.newest(row.Machine, row.Source)].CreatedAt+1)
	l.mu.Unlock()
	err = l.store.Write(func(tx store.Tx) error {
		return tx.InsertLayer(tx.Ctx, db.InsertLayerParams{
			ID: row.ID, Source: row.Source, Parent: row.Parent, Family: row.Family,
			CreatedAt: row.CreatedAt, UsedAt: row.UsedAt, Bytes: row.Bytes, Manifest: encode(layer), Machine: row.Machine,
		})
	})
	if err != nil {
		return err
	}
	l.remember(row.ID, overlay(below, layer, &row.ID))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.layers[row.ID] = row
	return nil
}

// Stack returns what the base of a sandbox shows. It is empty for "".
func (l *Library) Stack(sandbox, top string) (draft.Stack, error) {
	root, err := l.tree(top)
	return stack{root, l.machine, sandbox}, err
}

type stack struct {
	root    *node
	machine machine.Router
	sandbox string
}

func (s stack) Lookup(path string) tree.Entry {
	if n := s.root.find(path); n != nil {
		return n.entry(path)
	}
	return tree.Entry{}
}

func (s stack) Children(dir string) (entries []tree.Entry) {
	if n := s.root.find(dir); n != nil {
		for i := range n.children {
			entries = append(entries, n.children[i].entry(tree.Join(dir, n.children[i].name)))
		}
	}
	return entries
}

func (s stack) Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error) {
	n := s.root.find(file.Path)
	if n == nil || n.kind != tree.File {
		return nil, api.Errorf(api.CodeNotFound, "the base has no file %.200q", file.Path).Hintf("Name a file that the project had when the sandbox was made.")
	}
	stream, err := machine.Open(ctx, s.machine, s.sandbox, wire.ReadLayer, wire.LayerFile{Layer: *n.layer, Path: file.Path})
	if err != nil {
		return nil, err
	}
	return draft.Receive(stream, n.size), nil
}
