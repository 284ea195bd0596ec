//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// syncDelay keeps the syncing of a new layer out of the way of the start that follows.
const syncDelay = time.Second

func (g *guest) handleLayers(h wire.Handlers) {
	wire.ListLayers.Handle(h, func(context.Context, wire.Nothing) ([]string, error) { return g.layers.List() })
	wire.LostLayers.Handle(h, g.lostLayers)
	wire.PutLayer.HandleStream(h, g.putLayer)
	wire.SquashLayers.Handle(h, g.squashLayers)
	wire.SealWrites.Handle(h, g.sealWrites)
	wire.SealSetup.Handle(h, g.sealSetup)
	wire.ScanLayer.HandleStream(h, g.scanLayer)
	wire.ReadLayer.HandleStream(h, g.readLayer)
	wire.DropLayers.Handle(h, g.dropLayers)
	wire.ReadRoot.HandleStream(h, g.readRoot)
}

func checkIDs(ids ...string) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, checkID(id))
	}
	return err
}

// folders returns where each layer of a stack lies.
func (g *guest) folders(stack []string) ([]string, error) {
	if err := checkIDs(stack...); err != nil {
		return nil, err
	}
	return g.layers.Folders(stack)
}

// frozenFolders returns the folders beneath each overlay. It is nil for a live base.
func (g *guest) frozenFolders(base wire.Stacks) (map[string][]string, error) {
	if len(base.Draft) == 0 {
		return nil, nil
	}
	draft, draftErr := g.folders(base.Draft)
	git, gitErr := g.folders(base.Git)
	return map[string][]string{layer.Draft: draft, layer.Git: git}, cmp.Or(draftErr, gitErr)
}

// editor opens the writes of an overlay, which the caller closes. Without
// base, it lies on what the sandbox last started on.
func (g *guest) editor(s *sandbox, overlay string, base wire.Stacks) (*layer.Editor, error) {
	l, err := readLabel(s.dir)
	if err != nil {
		return nil, err
	}
	if len(base.Draft) == 0 {
		base = l.Base
	}
	frozen, err := g.frozenFolders(base)
	if err != nil {
		return nil, err
	}
	folders := frozen[overlay]
	if frozen == nil && overlay == layer.Git {
		folders = []string{cmp.Or(l.GitDir, g.layers.Empty())}
	} else if len(folders) == 0 {
		folders = []string{cmp.Or(l.Project, g.layers.Empty())}
	}
	return s.dir.Edit(overlay, folders, g.host.User)
}

// awaitSynced returns once the layers would survive a power cut.
func (g *guest) awaitSynced(ids []string) error {
	err := checkIDs(ids...)
	for _, id := range ids {
		if err == nil {
			err = g.layers.Sync(id)
		}
	}
	return err
}

// syncSoon syncs layers after the reply, and before the guest exits.
func (g *guest) syncSoon(ids ...string) {
	g.chores.Go(func() {
		select {
		case <-time.After(syncDelay):
		case <-g.done:
		}
		for _, id := range ids {
			// One that was dropped meanwhile is no failure.
			if err := g.layers.Sync(id); !g.layers.Lost(id) {
				g.warn("sync a layer", err)
			}
		}
	})
}

func (g *guest) lostLayers(_ context.Context, ids []string) ([]string, error) {
	return slices.DeleteFunc(ids, func(id string) bool { return checkID(id) == nil && !g.layers.Lost(id) }), nil
}

func (g *guest) squashLayers(ctx context.Context, request wire.Squash) (wire.Nothing, error) {
	err := checkIDs(append(request.Stack, request.ID)...)
	if err == nil {
		err = g.layers.Squash(ctx, request.ID, request.Stack)
	}
	if err == nil {
		g.syncSoon(request.ID)
	}
	return wire.Nothing{}, err
}

func (g *guest) sealWrites(_ context.Context, request wire.Seal) (wire.Nothing, error) {
	s, err := g.sandbox(request.Sandbox, false)
	if err != nil {
		return wire.Nothing{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Load() != nil {
		return wire.Nothing{}, errors.New("the writes of a running sandbox cannot be sealed")
	}
	for overlay, id := range map[string]string{layer.Draft: request.Draft, layer.Git: request.Git} {
		if id == "" {
			continue
		}
		if err = checkID(id); err == nil {
			err = g.layers.Seal(id, s.dir.Upper(overlay))
		}
		if err != nil {
			return wire.Nothing{}, err
		}
		g.syncSoon(id)
	}
	return wire.Nothing{}, nil
}

func (g *guest) scanLayer(ctx context.Context, id string, stream *wire.Stream) error {
	folders, err := g.folders([]string{id})
	if err != nil {
		return err
	}
	// A layer is laid out as an upper folder is.
	return sendScan(ctx, layer.Writes(folders[0]), stream)
}

func (g *guest) readLayer(_ context.Context, file wire.LayerFile, stream *wire.Stream) error {
	err := checkID(file.Layer)
	if err == nil {
		err = g.layers.Read(file.Layer, file.Path, dataWriter{stream})
	}
	if err != nil {
		return err
	}
	return stream.Send(wire.Frame{Kind: wire.End})
}

// dropLayers keeps what a label names, since the manager's database may have lost that sandbox.
func (g *guest) dropLayers(_ context.Context, ids []string) (kept []string, _ error) {
	entries, err := os.ReadDir(g.path(sandboxesDir))
	if err = cmp.Or(err, checkIDs(ids...)); err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, entry := range entries {
		l, err := readLabel(layer.Dir(g.path(sandboxesDir, entry.Name())))
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, id := range slices.Concat(l.Base.Draft, l.Base.Git) {
			named[id] = true
		}
	}
	for _, id := range ids {
		if named[id] {
			kept = append(kept, id)
			continue
		}
		retired, err := g.layers.Retire(id)
		if err == nil {
			err = os.RemoveAll(retired)
		}
		if err != nil {
			return nil, err
		}
	}
	return kept, nil
}
