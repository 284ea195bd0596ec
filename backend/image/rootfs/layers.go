package rootfs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Layers keeps images' layers on machines. It has no record of what each holds: a start tells when one is lacking.
type Layers struct {
	// use is shared by the starts on images, and held alone while layers are dropped.
	use sync.RWMutex
	// making holds a lock for each layer of each machine.
	making     sync.Map
	collecting sync.Mutex
}

// Start starts a sandbox on an image, and first sends the layers that its machine lacks.
func (l *Layers) Start(ctx context.Context, images *image.Store, m *machine.Machine, diffIDs []string, spec wire.Spec) ([]wire.Error, error) {
	l.use.RLock()
	defer l.use.RUnlock()
	notes, err := machine.Call(ctx, m, spec.ID, wire.StartSandbox, spec)
	if !api.IsCode(err, wire.CodeImageLost) {
		return notes, err
	}
	upper, lower := split(diffIDs)
	for _, diffID := range slices.Concat(upper, lower) {
		if err := l.ensure(ctx, m, spec.ID, layerID(diffID), func() error { return send(ctx, images, m, spec.ID, diffID) }); err != nil {
			return nil, err
		}
	}
	if len(lower) > 0 {
		squash := wire.Squash{ID: layerID(lower...), Stack: layerIDs(lower)}
		err := l.ensure(ctx, m, spec.ID, squash.ID, func() error {
			_, err := machine.Call(ctx, m, spec.ID, wire.SquashLayers, squash)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return machine.Call(ctx, m, spec.ID, wire.StartSandbox, spec)
}

// ensure calls put unless the machine has the layer whole.
func (l *Layers) ensure(ctx context.Context, m *machine.Machine, sandbox, id string, put func() error) error {
	held, _ := l.making.LoadOrStore(m.Name+" "+id, new(sync.Mutex))
	lock := held.(*sync.Mutex)
	lock.Lock()
	defer lock.Unlock()
	lost, err := machine.Call(ctx, m, sandbox, wire.LostLayers, []string{id})
	if err != nil || len(lost) == 0 {
		return err
	}
	// What a power cut left of it is in the way.
	if _, err := machine.Call(ctx, m, sandbox, wire.DropLayers, []string{id}); err != nil {
		return err
	}
	return put()
}

// Collect drops the layers of a machine that belong to none of the images that needed lists.
// It leaves that for another time while a sandbox is starting on an image.
func (l *Layers) Collect(ctx context.Context, m *machine.Machine, needed func() ([]image.Image, error)) error {
	held, err := machine.Call(ctx, m, "", wire.ListLayers, wire.Nothing{})
	if api.IsCode(err, api.CodeUnsupported) {
		return nil
	}
	held = slices.DeleteFunc(held, func(id string) bool { return !strings.HasPrefix(id, wire.ImageLayerPrefix) })
	if err != nil || len(held) == 0 {
		return err
	}
	l.collecting.Lock()
	defer l.collecting.Unlock()
	if !l.use.TryLock() {
		return nil
	}
	defer l.use.Unlock()
	images, err := needed()
	kept := map[string]bool{}
	for _, i := range images {
		for _, id := range append(layerIDs(i.Layers), Stack(i.Layers)...) {
			kept[id] = true
		}
	}
	if held = slices.DeleteFunc(held, func(id string) bool { return kept[id] }); err == nil && len(held) > 0 {
		_, err = machine.Call(ctx, m, "", wire.DropLayers, held)
	}
	return err
}
