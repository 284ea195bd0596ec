package machine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// holdWithin keeps a machine that does not answer from holding up the manager's exit.
const holdWithin = 2 * time.Second

// Outdated reports whether the guest is of an earlier release than this manager.
func (g *Guest) Outdated() bool { return api.Supersedes(api.Version, g.Build) }

// HoldQuestions sends [wire.HoldQuestions] to each guest that is connected, and adds up their answers.
func (f *Fleet) HoldQuestions(ctx context.Context, on bool) (open int) {
	ctx, cancel := context.WithTimeout(ctx, holdWithin)
	defer cancel()
	var sum atomic.Int64
	var all sync.WaitGroup
	for _, m := range f.All() {
		if g, _ := m.session(); g != nil {
			all.Go(func() {
				// A guest that lacks the call refuses what needs a decision, as after a crash.
				n, _ := wire.HoldQuestions.Call(ctx, g.Session, on)
				sum.Add(int64(max(n, 0)))
			})
		}
	}
	all.Wait()
	return int(sum.Load())
}

// Renew ends the local guest if it is outdated and runs no sandbox, so that the next call starts this
// release's. It must come before any other use of the fleet.
func (f *Fleet) Renew(ctx context.Context) {
	m, err := f.Named(api.MachineLocal)
	// Nothing is older than a build without a version.
	if err != nil || !api.Supersedes(api.Version, "") {
		return
	}
	if g, err := m.Guest(ctx); err == nil && g.Outdated() {
		if held, err := m.Held(ctx); err == nil && !slices.ContainsFunc(held, func(h wire.Held) bool { return h.Running }) {
			g.dismiss(ctx)
		}
	}
}
