//go:build linux

package cgroup

import (
	"errors"
	"time"
)

// Freeze holds the runs still, unseen by them, until thaw is called. A process
// that is still in the kernel at the deadline freezes as it comes out. Only v2
// has a freezer here: on v1 the error is [errors.ErrUnsupported].
func (g *Group) Freeze(within time.Duration) (thaw func() error, _ error) {
	if g.version != 2 || len(g.tops) == 0 {
		return nil, errors.ErrUnsupported
	}
	dir := g.tops[0] + workLeaf
	if err := write(dir, "cgroup.freeze", "1"); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(within)
	for pause := firstPause; counter(dir, "cgroup.events", "frozen") == 0 && time.Now().Before(deadline); pause = min(2*pause, lastPause) {
		time.Sleep(pause)
	}
	return func() error { return unlessAbsent(write(dir, "cgroup.freeze", "0")) }, nil
}
