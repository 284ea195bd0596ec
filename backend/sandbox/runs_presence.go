package sandbox

import (
	"sync/atomic"
	"time"
)

// presence tells whether an owner is attached, or since when none has been.
type presence struct {
	attached atomic.Int32
	// last keeps its monotonic reading, so that a laptop's sleep is no absence.
	last atomic.Pointer[time.Time]
}

func (p *presence) seen() { p.last.Store(new(time.Now())) }

// enter counts an owner as attached until leave is called.
func (p *presence) enter() (leave func()) {
	p.attached.Add(1)
	return func() {
		p.seen()
		p.attached.Add(-1)
	}
}

// abandoned reports whether the owner has been away for longer than it would try to reconnect.
func (p *presence) abandoned() bool {
	return p.attached.Load() == 0 && time.Since(*p.last.Load()) > abandonedAfter
}
