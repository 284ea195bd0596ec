package frozen

import (
	"context"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// squashAt is the height at which a stack is squashed, since each layer slows a lookup that fails.
	squashAt = 8
	// flatSuffix makes of a base's name that of the one layer which shows the same.
	flatSuffix = "_flat"
)

// squashSoon prepares a lower footing for the next freeze. Sandboxes stay on the stacks that they have.
func (l *Library) squashSoon(to place, top string) {
	if ids, _ := l.Layers(top); len(ids) >= squashAt {
		release := l.Pin(top)
		l.background("squash layers", func(ctx context.Context) error {
			defer release()
			return l.squash(ctx, to, top)
		})
	}
}

// footing returns the base to lay the next layer on: top, or the same squashed.
// It leaves room for one more layer, which a checkout may need.
func (l *Library) footing(ctx context.Context, to place, top string) (string, error) {
	ids, err := l.Layers(top)
	if err != nil || len(ids) < squashAt {
		return top, err
	}
	flat := top + flatSuffix
	if _, err := l.Layers(flat); err != nil && len(ids) < wire.MaxStack-1 {
		return top, nil
	}
	return flat, l.squash(ctx, to, top)
}

// squash makes sure of the flat layer of a pinned base.
func (l *Library) squash(ctx context.Context, to place, top string) error {
	defer l.lockSquashing(to.machine)()
	flat := top + flatSuffix
	l.mu.Lock()
	ids, err := l.lineage(top)
	_, recorded := l.layers[flat]
	family := l.layers[top].Family
	l.mu.Unlock()
	if err == nil {
		// Also if it is recorded: the guest makes it anew only if it has lost it.
		_, err = machine.Call(ctx, to.machine, to.sandbox, wire.SquashLayers, wire.Squash{ID: flat, Stack: ids})
	}
	if err != nil || recorded {
		return err
	}
	root, err := l.tree(top)
	if err != nil {
		return err
	}
	_, bytes := root.measure()
	return l.record(db.ListLayersRow{ID: flat, Family: family, Bytes: bytes, Machine: to.machine.Name}, root)
}

func (l *Library) lockSquashing(m *machine.Machine) (unlock func()) {
	held, _ := l.squashing.LoadOrStore(m.Name, new(sync.Mutex))
	lock := held.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}
