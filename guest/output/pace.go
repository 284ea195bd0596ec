package output

import "time"

// cursor is how far one reader has got.
type cursor struct {
	consumed int64
	// patience is how long it may hold the command up; zero is for good.
	patience time.Duration
	// heldSince is when it began to, and heldAt where it stood then.
	heldSince time.Time
	heldAt    int64
	// lagging readers have used up their patience and may miss output.
	lagging bool
}

// Wait returns when the readers have room for more output, or hurry is closed.
func (l *Log) Wait(hurry <-chan struct{}) {
	for {
		l.mu.Lock()
		blocked, patience := l.blocked(time.Now())
		changed := l.changed
		l.mu.Unlock()
		if !blocked {
			return
		}
		select {
		case <-changed:
		case <-time.After(patience):
		case <-hurry:
			return
		}
	}
}

// blocked reports whether a reader holds the command up, and when to ask again.
func (l *Log) blocked(now time.Time) (blocked bool, again time.Duration) {
	again = time.Hour
	for c := range l.cursors {
		if c.lagging || l.size-c.consumed < l.pace.Lead {
			continue
		}
		if c.heldSince.IsZero() {
			c.heldSince, c.heldAt = now, c.consumed
		}
		if c.patience > 0 {
			left := c.patience - now.Sub(c.heldSince)
			if c.lagging = left <= 0; c.lagging {
				continue
			}
			again = min(again, left)
		}
		blocked = true
	}
	return blocked, again
}

func (l *Log) advance(c *cursor, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.consumed = max(c.consumed, min(offset, l.size))
	// A trickle does not count as reading, or one viewer could stall a run for good.
	if c.consumed-c.heldAt >= l.pace.Lead/4 {
		c.heldSince = time.Time{}
	}
	if l.size-c.consumed < l.pace.Lead/2 {
		c.lagging = false
	}
	l.notify()
}

func (l *Log) owed(s segment) bool {
	for c := range l.cursors {
		if !c.lagging && c.consumed < s.end {
			return true
		}
	}
	return false
}

// minWindow is well above what a reader may consume without saying so.
const minWindow = 128 << 10

// WithWindow suits a screen, which is slow and must show the present. Next then
// runs only so far ahead of Consumed, and once the command has stopped waiting
// for the reader, it skips to the newest output.
func (r *Reader) WithWindow() { r.window = max(r.log.pace.Lead, minWindow) }

// full and overdue are called with the log's lock held.
func (r *Reader) full() bool { return r.window > 0 && r.offset-r.cursor.consumed >= r.window }

// overdue is how much output to skip.
func (r *Reader) overdue() int64 {
	if behind := r.log.size - r.offset; r.window > 0 && r.until < 0 && r.cursor.lagging && behind > r.window {
		return behind - r.window/4
	}
	return 0
}
