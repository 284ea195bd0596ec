//go:build linux

package supervisor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// firstLook is how soon after a run's start or end its sandbox is looked at for servers.
	firstLook = 200 * time.Millisecond
	// liveLook is the longest pause while a run is live. After the last, pauses double up to lastLook.
	liveLook = time.Second
	lastLook = time.Minute
	// A port that the kernel chose is mostly a test's, so it is news only once it has lasted.
	firstEphemeral = 32768
	ephemeralAge   = 3 * time.Second
	// maxAnnounced bounds the calls of one look.
	maxAnnounced = 16
)

func (g *guest) handlePorts(h wire.Handlers) {
	wire.ListPorts.Handle(h, func(_ context.Context, id string) ([]uint16, error) {
		if in := g.instance(id); in != nil {
			return in.Net.Ports()
		}
		return nil, nil
	})
	wire.SetHostPorts.Handle(h, g.setHostPorts)
	wire.DialPort.HandleStream(h, g.dialPort)
}

func (g *guest) setHostPorts(_ context.Context, request wire.HostPorts) ([]uint16, error) {
	s, err := g.sandbox(request.Sandbox, false)
	if err != nil {
		return nil, err
	}
	// A start that is under way has the ports as they were.
	s.mu.Lock()
	defer s.mu.Unlock()
	if in := s.running.Load(); in != nil {
		return in.Net.SetHostPorts(request.Ports)
	}
	return nil, nil
}

func (g *guest) dialPort(ctx context.Context, ref wire.PortRef, stream *wire.Stream) error {
	in := g.instance(ref.Sandbox)
	if in == nil {
		return errStopped()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(in.Net.Context(), cancel)()
	conn, err := in.Net.Dial(ctx, ref.Port)
	if err != nil {
		return err
	}
	if err := stream.SendMessage(wire.Nothing{}); err != nil {
		return conn.Close()
	}
	_ = wire.Relay(ctx, conn, stream.Conn(), nil)
	return nil
}

// lookout notices servers. It looks while runs are live, and ever more rarely for
// 100 s after, for one that was left to start in the background. An idle sandbox costs nothing.
type lookout struct {
	in       *instance
	announce func(port uint16) error

	mu    sync.Mutex
	timer *time.Timer
	pause time.Duration
	// asleep takes the timer's place while runs are live and none of them does anything.
	asleep atomic.Pointer[bwrap.Pulse]

	// looking guards since, which holds when each port was first seen, or zero once it is announced.
	looking sync.Mutex
	since   map[uint16]time.Time
}

// serveNetwork connects a new instance to the manager.
func (g *guest) serveNetwork(in *instance) {
	in.Net.Serve(egress{g, in})
	in.lookout.in = in
	in.lookout.announce = func(port uint16) error {
		session, err := g.managers.newest()
		if err == nil {
			_, err = wire.Listening.Call(in.Net.Context(), session, wire.PortRef{Sandbox: in.config.Spec.ID, Port: port})
		}
		return err
	}
	context.AfterFunc(in.Net.Context(), in.lookout.stop)
}

// rouse is called when a run starts or ends.
func (l *lookout) rouse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A stream of short runs must not put the look off for ever.
	if l.timer == nil || l.pause > firstLook {
		l.schedule(firstLook)
	}
}

// wakeIfStirred is called once in each liveLook.
func (l *lookout) wakeIfStirred() {
	if pulse := l.asleep.Load(); pulse != nil && !pulse.Flat() && l.asleep.CompareAndSwap(pulse, nil) {
		go l.look()
	}
}

// sleep gives up the next look, unless a run has started or ended since that was scheduled.
func (l *lookout) sleep(next *time.Timer, pulse bwrap.Pulse) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == next && pulse.Flat() && next.Stop() {
		l.timer = nil
		l.asleep.Store(&pulse)
	}
}

func (l *lookout) schedule(pause time.Duration) {
	l.asleep.Store(nil)
	if l.timer != nil {
		l.timer.Stop()
	}
	if l.timer, l.pause = nil, pause; pause <= lastLook && l.in.Net.Context().Err() == nil {
		l.timer = time.AfterFunc(pause, l.look)
	}
}

func (l *lookout) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule(0)
}

func (l *lookout) look() {
	live := len(l.in.liveRuns()) > 0
	l.mu.Lock()
	if live {
		l.schedule(min(2*l.pause, liveLook))
	} else {
		l.schedule(2 * l.pause)
	}
	next, mayRest := l.timer, live && l.pause == liveLook && l.timer != nil
	l.mu.Unlock()

	if !l.looking.TryLock() {
		return
	}
	defer l.looking.Unlock()
	var pulse bwrap.Pulse
	if mayRest {
		// Before the look, so that no server falls between the two.
		pulse = l.in.Pulse()
	}
	ports, err := l.in.Net.Ports()
	if err != nil {
		return
	}
	since, calls := map[uint16]time.Time{}, 0
	for _, port := range ports {
		first, known := l.since[port]
		if !known {
			first = time.Now()
		}
		if !first.IsZero() && calls < maxAnnounced && (port < firstEphemeral || time.Since(first) >= ephemeralAge) {
			if calls++; l.announce(port) == nil {
				first = time.Time{}
			}
		}
		since[port], mayRest = first, mayRest && first.IsZero()
	}
	if l.since = since; mayRest {
		l.sleep(next, pulse)
	}
}
