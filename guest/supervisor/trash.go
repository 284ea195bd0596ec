//go:build linux

package supervisor

import (
	"os"
	"sync"
	"time"
)

const (
	// trashDelay is the pause in a burst at which its sandboxes are deleted.
	trashDelay = 100 * time.Millisecond
	// These bound the space that a burst with no pause holds on to.
	maxWaiting     = 256
	maxWaitingSize = 1 << 20
)

// trash holds the folders of a burst's removed sandboxes. Deleting each at once
// would take a tenth of the time that the next one needs.
type trash struct {
	mu      sync.Mutex
	waiting []string
	timer   *time.Timer
	// emptying lets the guest's exit wait for a deletion under way.
	emptying sync.Mutex
}

// delete deletes a removed sandbox's folder, with later perhaps not at once.
func (g *guest) delete(dir string, later bool) {
	t := &g.trash
	t.mu.Lock()
	if later = later && len(t.waiting) < maxWaiting; later {
		t.waiting = append(t.waiting, dir)
		if t.timer == nil {
			t.timer = time.AfterFunc(trashDelay, g.emptyTrash)
		}
		t.timer.Reset(trashDelay)
	}
	t.mu.Unlock()
	if !later {
		g.warn("delete a sandbox", os.RemoveAll(dir))
	}
}

func (g *guest) emptyTrash() {
	t := &g.trash
	t.emptying.Lock()
	defer t.emptying.Unlock()
	t.mu.Lock()
	dirs := t.waiting
	t.waiting = nil
	t.mu.Unlock()
	for _, dir := range dirs {
		g.delete(dir, false)
	}
}
