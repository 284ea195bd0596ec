//go:build linux

package supervisor

import (
	"context"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxFed bounds what waits for a command that does not read, since a feed stays when its caller gives up.
	maxFed = 32 << 20
	// feedCost is what one counts for beside its data.
	feedCost = 16 << 10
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
		cost := int64(len(feed.Data) + feedCost)
		defer r.input.fed.Add(-cost)
		if r.input.fed.Add(cost) > maxFed {
			return wire.Nothing{}, wire.Errorf("too_large", "about %d MiB of input are waiting for the command already", maxFed>>20).Hintf("Send more once it has read that.")
		}
		r.input.write(feed.Data, viewerInput)
	}
	if feed.End {
		r.input.end(false)
	}
	return wire.Nothing{}, nil
}
