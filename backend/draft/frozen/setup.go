package frozen

import (
	"context"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// setupSource and a key are the source of a setup's home layer, whose parent is the draft's.
	setupSource = "setup "
	// setupLife is how long a setup is kept after its last use.
	setupLife = 7 * 24 * time.Hour
	// graftMark joins a setup's layer and a base into the name of a base, which needs no row.
	graftMark = "+"
)

// Setup names the layers that setup left. Draft is "" if it left nothing there.
type Setup struct{ Home, Draft string }

// lifeOf is how long the newest layer of a source outlasts its use, where a base would for keep.
func lifeOf(row db.ListLayersRow, keep time.Duration) time.Duration {
	if keep > 0 && strings.HasPrefix(row.Source, setupSource) {
		return setupLife
	}
	return keep
}

// FindSetup returns what the sandbox's machine holds whole for a key, or else no
// Home. The layers are safe from clean-up until release is called.
func (l *Library) FindSetup(ctx context.Context, sandbox, key string) (_ Setup, release func(), _ error) {
	m, err := l.machine.Of(sandbox)
	if err != nil {
		return Setup{}, nil, err
	}
	l.mu.Lock()
	found := Setup{Home: l.newest(m.Name, setupSource+key)}
	found.Draft = l.layers[found.Home].Parent
	ids, forgotten := l.lineage(found.Home)
	release = l.pin(found.Home)
	l.mu.Unlock()
	if found.Home == "" || forgotten != nil {
		return Setup{}, release, nil
	}
	lost, err := machine.Call(ctx, m, sandbox, wire.LostLayers, ids)
	if err != nil {
		release()
		return Setup{}, nil, err
	} else if len(lost) > 0 {
		return Setup{}, release, nil
	}
	l.touch(found.Home)
	return found, release, nil
}

// SealSetup has the guest make the layers, whose names it fills in. They are found by
// key only once before, which gets the home's name, has passed.
func (l *Library) SealSetup(ctx context.Context, key string, built wire.Built, before func(home string) error) (release func(), err error) {
	m, err := l.machine.Of(built.Sandbox)
	if err != nil {
		return nil, err
	}
	if built.Home = store.NewID(layerPrefix); len(built.Keep) > 0 {
		built.Draft = store.NewID(layerPrefix)
	}
	release = l.Pin(built.Home, built.Draft)
	var homeBytes int64
	if err = before(built.Home); err == nil {
		homeBytes, err = machine.Call(ctx, m, built.Sandbox, wire.SealSetup, built)
	}
	if err == nil && built.Draft != "" {
		err = l.recordKept(ctx, m, built)
	}
	if err == nil {
		// Nothing is ever looked up in a home, so its manifest is empty.
		row := db.ListLayersRow{ID: built.Home, Source: setupSource + key, Parent: built.Draft, Bytes: min(max(homeBytes, 0), maxListedSize), Machine: m.Name}
		err = l.record(row, &node{kind: tree.Dir})
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// recordKept lists the draft's layer. [Library.Covered] judges its paths at each use.
func (l *Library) recordKept(ctx context.Context, m *machine.Machine, built wire.Built) error {
	layer, err := l.list(ctx, built.Sandbox, built.Draft, func(tree.Entry) bool { return false })
	if err != nil {
		return err
	}
	layer.perm = built.Perm
	_, bytes := layer.measure()
	return l.record(db.ListLayersRow{ID: built.Draft, Bytes: bytes, Machine: m.Name}, layer)
}

// Holds reports whether a layer is recorded, or is being made.
func (l *Library) Holds(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, recorded := l.layers[id]
	return recorded || l.pins[id] > 0
}

// Covered returns a path at which a setup's layer would change what counts in a base, or "".
// Those for which free is true do not count, and neither does a folder that leads to them.
func (l *Library) Covered(layer, base string, free func(path string, isDir bool) bool) (string, error) {
	above, err := l.tree(layer)
	if err != nil || above == nil {
		return "", err
	}
	below, err := l.tree(base)
	return covered("", above, below, free), err
}

func covered(dir string, above, below *node, free func(path string, isDir bool) bool) string {
	for i := range above.children {
		n := &above.children[i]
		path, was := tree.Join(dir, n.name), below.child(n.name)
		switch {
		case free(path, n.kind == tree.Dir) && (was == nil || free(path, was.kind == tree.Dir)):
		case n.kind != tree.Dir || was != nil && (was.kind != tree.Dir || was.perm != n.perm):
			return path
		default:
			if path := covered(path, n, was, free); path != "" {
				return path
			}
		}
	}
	return ""
}

// Graft returns the base that is a setup's layer on another, both pinned. It copies nothing.
func (l *Library) Graft(ctx context.Context, sandbox, layer, base string) (string, error) {
	ids, err := l.Layers(base)
	if err != nil || layer == "" {
		return base, err
	}
	if len(ids) >= wire.MaxStack {
		m, err := l.machine.Of(sandbox)
		if err == nil {
			err = l.squash(ctx, place{m, sandbox}, base)
		}
		return layer + graftMark + base + flatSuffix, err
	}
	return layer + graftMark + base, nil
}

// Grafted returns the setup's layer in a base, or "".
func Grafted(top string) string {
	if layer, _, ok := strings.Cut(top, graftMark); ok {
		return layer
	}
	return ""
}
