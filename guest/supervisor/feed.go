//go:build linux

package supervisor

import (
	"context"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) feedRun(_ context.Context, feed wire.Feed) (wire.Nothing, error) {
	r := g.liveRun(feed.RunRef)
	if r == nil {
		return wire.Nothing{}, wire.Errorf(wire.CodeNotFound, "the run has ended").Hintf("Start another.")
	}
	if len(feed.Data) > 0 {
		if !r.input.isOpen() {
			return wire.Nothing{}, wire.Errorf("invalid_request", "the command's input is closed").Hintf("Start it with stdin set, and close that last.")
		}
		r.input.write(feed.Data, viewerInput)
	}
	if feed.End {
		r.input.end(false)
	}
	return wire.Nothing{}, nil
}

func (in *input) isOpen() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return !in.closed && !in.eof
}
