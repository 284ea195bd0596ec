package setup

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
)

const (
	maxOutput = 64 << 10
	// listedFor lets a client that polls read the end of a build's output.
	listedFor = 5 * time.Second
)

// Builds lets all who need one result wait for one build.
type Builds struct {
	mu  sync.Mutex
	all []*Build
}

// Waiter is a sandbox that needs a result.
type Waiter struct {
	Name string
	auth.Target
}

// Result is how a build ended.
type Result struct {
	Err error
	// Dropped lists writes that were not kept.
	Dropped []string
	// Release, unless it is nil, is called once no waiter needs the layers kept.
	Release func()
}

// Build is one run of setup commands. It is cancelled once nobody waits for it.
type Build struct {
	builds  *Builds
	id, key string
	cancel  context.CancelFunc
	done    chan struct{}

	// The lock of builds guards the rest.
	waiters []Waiter
	waiting int
	result  Result
	endedAt time.Time
	output  []byte
	written int64
}

// Join waits for the build of key. If there is none, it calls start, which must see
// to it that [Build.End] is called. The result's layers are kept until leave is called.
func (bs *Builds) Join(ctx context.Context, key string, w Waiter, start func(context.Context, *Build)) (_ Result, leave func()) {
	bs.mu.Lock()
	bs.prune()
	var work context.Context
	i := slices.IndexFunc(bs.all, func(b *Build) bool { return b.key == key && b.waiting > 0 && b.endedAt.IsZero() })
	if i < 0 {
		b := &Build{builds: bs, id: store.NewID("su_"), key: key, done: make(chan struct{})}
		work, b.cancel = context.WithCancel(context.Background())
		i, bs.all = len(bs.all), append(bs.all, b)
	}
	b := bs.all[i]
	b.waiters, b.waiting = append(b.waiters, w), b.waiting+1
	bs.mu.Unlock()
	if work != nil {
		start(work, b)
	}
	leave = func() { b.change(func() { b.waiting-- }) }
	select {
	case <-b.done:
		return b.result, leave
	case <-ctx.Done():
		return Result{Err: ctx.Err()}, leave
	}
}

// End tells the waiters.
func (b *Build) End(result Result) {
	b.change(func() { b.result, b.endedAt = result, time.Now() })
	close(b.done)
}

// change lets go of all that a build holds, if it leaves no waiter.
func (b *Build) change(edit func()) {
	b.builds.mu.Lock()
	edit()
	unwanted, release := b.waiting == 0, b.result.Release
	b.builds.mu.Unlock()
	if unwanted {
		b.cancel()
	}
	if unwanted && release != nil {
		release()
	}
}

// Write adds to the output, of which the end is kept.
func (b *Build) Write(p []byte) (int, error) {
	b.builds.mu.Lock()
	defer b.builds.mu.Unlock()
	b.output, b.written = append(b.output, p...), b.written+int64(len(p))
	b.output = b.output[max(0, len(b.output)-maxOutput):]
	return len(p), nil
}

// CancelAll ends the builds that are running.
func (bs *Builds) CancelAll() {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for _, b := range bs.all {
		b.cancel()
	}
}

func (bs *Builds) prune() {
	bs.all = slices.DeleteFunc(bs.all, func(b *Build) bool { return !b.endedAt.IsZero() && time.Since(b.endedAt) > listedFor })
}

// List returns the builds for the sandboxes that caller sees, oldest first.
func (bs *Builds) List(caller auth.Caller) []api.Setup {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.prune()
	list := []api.Setup{}
	for _, b := range bs.all {
		shown := api.Setup{ID: b.id, Ended: !b.endedAt.IsZero(), Output: api.Text(b.output), OutputBytes: b.written}
		for _, w := range b.waiters {
			if caller.Sees(w.Target) {
				shown.Sandboxes, shown.Projects = append(shown.Sandboxes, w.Name), append(shown.Projects, api.Text(w.Project))
			}
		}
		if len(shown.Sandboxes) > 0 {
			list = append(list, shown)
		}
	}
	return list
}
