//go:build linux

package supervisor

import (
	"context"
	"errors"
	"os"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// dropRuns takes no lock, since nothing writes to what an ended run left.
func (g *guest) dropRuns(_ context.Context, old wire.OldRuns) (wire.Nothing, error) {
	for _, id := range old.Runs {
		ref := wire.RunRef{Sandbox: old.Sandbox, Run: id}
		dir, err := g.storedRun(ref)
		if err != nil {
			return wire.Nothing{}, err
		}
		if g.liveRun(ref) != nil {
			return wire.Nothing{}, wire.Errorf("conflict", "%s has not ended", id).Hintf("End it with `draftbox kill`.")
		}
		if err := errors.Join(os.RemoveAll(logDir(dir, id)), os.RemoveAll(endingFile(dir, id))); err != nil {
			return wire.Nothing{}, err
		}
	}
	return wire.Nothing{}, nil
}
