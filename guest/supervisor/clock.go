//go:build linux

package supervisor

import (
	"sync"
	"time"
)

// clock is a run's timeout, which rests while a person is being asked.
type clock struct {
	mu     sync.Mutex
	expire func()
	left   time.Duration
	since  time.Time
	timer  *time.Timer
	rests  int
}

// start has expire called once the clock has gone for timeout.
func (c *clock) start(timeout time.Duration, expire func()) (stop func()) {
	c.change(func() { c.left, c.expire = timeout, expire })
	return func() { c.change(func() { c.expire = nil }) }
}

func (c *clock) rest() (resume func()) {
	c.change(func() { c.rests++ })
	return func() { c.change(func() { c.rests-- }) }
}

func (c *clock) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer, c.left = nil, c.left-time.Since(c.since)
	}
	if edit(); c.expire != nil && c.rests == 0 {
		c.timer, c.since = time.AfterFunc(c.left, c.expire), time.Now()
	}
}
