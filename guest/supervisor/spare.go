//go:build linux

package supervisor

import (
	"context"
	"os"
	"reflect"
	"time"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// spareLife is how long a sandbox that was started in advance waits to be claimed.
	spareLife = 2 * time.Second
	// sparePause is about what a start takes. If the caller pauses that long between
	// commands, the spare is started in the pause, where it slows no command.
	sparePause = 20 * time.Millisecond
	// replyLead lets a command's caller hear of its end before a teardown and a start take the processors.
	replyLead = 3 * time.Millisecond
)

// spare is a sandbox started in advance, in which nothing has run. It lies in
// the trash until it is claimed, so that no crash can leave it behind.
type spare struct {
	config  bwrap.Config
	stamp   string
	release func()
	// offer yields the sandbox to at most one taker, and is closed once it is gone.
	offer chan *bwrap.Sandbox
}

// prepare starts spares like the sandbox that config and stamp describe. They may
// wait a moment for release, which says that this sandbox is done.
func (g *guest) prepare(next []wire.Next, config bwrap.Config, stamp string) (release func()) {
	var delay time.Duration
	if time.Since(time.Unix(0, g.removedAt.Load())) > sparePause {
		delay = sparePause
	}
	waiting, release := context.WithTimeout(context.Background(), delay)
	for _, n := range next {
		config.Spec.ID, config.Spec.Name, config.Dir = n.ID, n.Name, layer.Dir(g.path(trashDir, n.ID))
		s := &spare{config: config, stamp: stamp, release: release, offer: make(chan *bwrap.Sandbox)}
		if checkID(n.ID) != nil {
			continue
		}
		if _, known := g.spares.LoadOrStore(n.ID, s); !known {
			g.chores.Go(func() {
				<-waiting.Done()
				g.hold(s)
			})
		}
	}
	return release
}

// hold starts a spare, and keeps it until it is claimed or has waited long enough.
func (g *guest) hold(s *spare) {
	defer g.spares.Delete(s.config.Spec.ID)
	defer close(s.offer)
	dir := string(s.config.Dir)
	if os.Mkdir(dir, 0o700) != nil {
		return
	}
	// A failure is left for the real start to meet and report.
	if started, err := g.host.Start(s.config); err == nil {
		select {
		case s.offer <- started:
			return
		case <-time.After(spareLife):
		case <-g.done:
		}
		started.Close()
	}
	g.delete(dir, false)
}

func (g *guest) countSpares(context.Context, wire.Nothing) (wire.SpareCounts, error) {
	return wire.SpareCounts{Hits: g.sparesFound.Load(), Misses: g.sparesMissed.Load()}, nil
}

// claim returns the spare with config's id, moved to config's folder, if
// starting a sandbox now would give the very same. Otherwise it is nil.
func (g *guest) claim(config bwrap.Config, stamp string) *bwrap.Sandbox {
	found, ok := g.spares.Load(config.Spec.ID)
	if !ok {
		return nil
	}
	s := found.(*spare)
	s.release()
	started := <-s.offer
	if started == nil {
		return nil
	}
	from, to := string(s.config.Dir), string(config.Dir)
	config.Dir = s.config.Dir
	select {
	case <-started.Gone():
	default:
		if stamp == s.stamp && reflect.DeepEqual(config, s.config) && os.Rename(from, to) == nil {
			return started
		}
	}
	started.Close()
	g.delete(from, false)
	return nil
}
