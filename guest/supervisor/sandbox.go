//go:build linux

package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/snapshot"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// sandbox is a folder on the machine, and at times the instance that runs on it.
type sandbox struct {
	id  string
	dir layer.Dir
	// mu is held while it starts, stops, starts a run or has its draft edited.
	mu      sync.Mutex
	removed bool
	// starting is held during a start, within mu.
	starting sync.Mutex
	// releaseNext starts the spares that wait for this sandbox to be done, in a burst.
	releaseNext func()
	running     atomic.Pointer[instance]
	store       atomic.Pointer[snapshot.Store]
	// unsynced is set while the folder has the mark of that name. writes counts under mu what may have written.
	unsynced atomic.Bool
	// unmarking keeps a look at the mark apart from its removal.
	unmarking sync.Mutex
	writes    int
	// hashes holds a knownHash for the large files of its mounts.
	hashes sync.Map
}

func errNoSandbox(id string) error {
	return wire.Errorf(wire.CodeNotFound, "the machine holds no sandbox %s", id).Hintf("Its folder is gone. Remove it with `draftbox rm -f`.")
}

// sandbox finds one by its folder. With create, the folder need not exist yet.
func (g *guest) sandbox(id string, create bool) (*sandbox, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sandboxes[id] == nil {
		dir := g.path(sandboxesDir, id)
		if !create && unix.Access(dir, unix.F_OK) != nil {
			return nil, errNoSandbox(id)
		}
		g.sandboxes[id] = &sandbox{id: id, dir: layer.Dir(dir)}
		g.warn("clear what a put left", layer.Dir(dir).ClearPut())
		g.warn("clear what an upload left", layer.Dir(dir).ClearUploads())
	}
	return g.sandboxes[id], nil
}

func (g *guest) allSandboxes() []*sandbox {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.sandboxes))
}

// instance returns nil for a sandbox that is not running.
func (g *guest) instance(id string) *instance {
	if s, err := g.sandbox(id, false); err == nil {
		return s.running.Load()
	}
	return nil
}

func (g *guest) listSandboxes(context.Context, wire.Nothing) ([]wire.Held, error) {
	entries, err := os.ReadDir(g.path(sandboxesDir))
	var held []wire.Held
	for _, entry := range entries {
		if s, err := g.sandbox(entry.Name(), false); err == nil {
			// A manager that has restarted may ask during a start that the last one began.
			s.starting.Lock()
			running := s.running.Load() != nil
			s.starting.Unlock()
			l, _ := readLabel(s.dir)
			held = append(held, wire.Held{ID: s.id, Name: l.Name, Project: l.Project, Running: running, CutOff: s.cutOff()})
		}
	}
	return held, err
}

func (g *guest) startSandbox(ctx context.Context, spec wire.Spec) ([]wire.Error, error) {
	s, err := g.sandbox(spec.ID, true)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.removed {
		return nil, errNoSandbox(s.id)
	}
	s.starting.Lock()
	defer s.starting.Unlock()
	if in := s.running.Load(); in != nil {
		if !in.gone() {
			return in.Notes, nil
		}
		g.stop(s, causeDied)
	}
	if err := g.pod.admit(spec.Limits, nil); err != nil {
		return nil, err
	}
	release, ok := g.use()
	if !ok {
		return nil, errors.New("the guest is shutting down")
	}
	g.starting <- struct{}{}
	trace := wire.TraceOf(ctx)
	trace.Mark(wire.StepQueue)
	in, err := g.newInstance(s, spec, trace)
	<-g.starting
	if err != nil {
		release()
		return nil, g.pod.explain(err)
	}
	g.judgeExecs(s, in)
	g.serveNetwork(in)
	if in.Tools != nil {
		go g.serveTools(s, in)
	}
	s.running.Store(in)
	g.starts.Add(1)
	g.running.Add(1)
	go func() {
		defer release()
		defer g.running.Add(-1)
		cause := in.await()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.running.Load() == in {
			g.stop(s, cause)
		}
	}()
	return in.Notes, nil
}

func (g *guest) newInstance(s *sandbox, spec wire.Spec, trace *wire.Trace) (_ *instance, err error) {
	next := spec.Next
	spec.Next = nil
	config := bwrap.Config{
		Spec: spec, Dir: s.dir, Account: g.account,
		Image: hostimage.Find(hostimage.Request{Home: g.account.Home, Project: spec.Project, Env: spec.HostEnv}),
	}
	if err = g.putOnImage(&config); err != nil {
		return nil, err
	}
	if err = g.giveToolCommand(&config); err != nil {
		return nil, err
	}
	if config.Etc, err = g.etc(); err != nil {
		return nil, err
	}
	if config.Frozen, err = g.frozenFolders(spec.Base); err != nil {
		return nil, err
	}
	if config.Setup, err = g.folders(spec.Setup); err != nil {
		return nil, err
	}
	if config.Sent, err = g.sentFolders(s, spec); err != nil {
		return nil, err
	}
	trace.Mark(wire.StepPlan)
	var started *bwrap.Sandbox
	if len(next) > 0 {
		stamp := bwrap.Stamp(config)
		if started = g.claim(config, stamp); started != nil {
			g.sparesFound.Add(1)
		} else {
			g.sparesMissed.Add(1)
		}
		trace.Mark(wire.StepClaim)
		s.releaseNext = g.prepare(next, config, stamp)
	}
	if started == nil {
		err = os.Mkdir(string(s.dir), 0o700)
	}
	fresh := err == nil
	if fresh {
		err = writeRecord(s.dir.Label(), labelOf(spec))
	} else if errors.Is(err, fs.ErrExist) {
		err = relabel(s.dir, spec)
	}
	if started == nil && err == nil {
		started, err = g.host.Start(config)
		trace.Mark(wire.StepBuild)
	} else if started != nil && err != nil {
		started.Close()
	}
	if err != nil {
		return nil, err
	}
	in := newInstance(started, config, fresh)
	in.pod, in.meter = g.pod, g.meter(started.Cgroup)
	return in, nil
}

// halt ends the processes of s, whose lock the caller holds, and returns the
// instance that is left to close.
func (s *sandbox) halt(cause cause) *instance {
	in := s.running.Load()
	if in != nil {
		in.endAll(cause)
		in.secrets.forget()
		s.running.Store(nil)
		close(in.stopped)
	}
	return in
}

// stop needs the lock of s.
func (g *guest) stop(s *sandbox, cause cause) {
	in := s.halt(cause)
	if in == nil {
		return
	}
	in.Close()
	// The overlay ignores fsync. Syncing can take seconds, so nobody waits for it.
	g.chores.Go(func() {
		if dir, err := os.Open(string(s.dir)); err == nil {
			g.warn("sync a draft", unix.Syncfs(layer.FD(dir)))
			_ = dir.Close()
		}
	})
}

func (g *guest) stopAll(cause cause) {
	g.mu.Lock()
	g.closing = true
	g.mu.Unlock()
	var stops sync.WaitGroup
	for _, s := range g.allSandboxes() {
		stops.Go(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			g.stop(s, cause)
		})
	}
	stops.Wait()
}

func (g *guest) stopSandbox(_ context.Context, id string) (wire.Nothing, error) {
	if s, err := g.sandbox(id, false); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		g.stop(s, causeStopped)
	}
	return wire.Nothing{}, nil
}

func (g *guest) quietSandbox(_ context.Context, id string) (unwritten bool, _ error) {
	in := g.instance(id)
	if in == nil {
		return false, nil
	}
	in.endAll(causeStopped)
	return in.config.Dir.Unwritten(), nil
}

func (g *guest) waitSandbox(ctx context.Context, id string) (wire.Nothing, error) {
	if in := g.instance(id); in != nil {
		select {
		case <-in.stopped:
		case <-ctx.Done():
		}
	}
	return wire.Nothing{}, ctx.Err()
}

// removeSandbox replies once the folder is out of the way, and tears down afterwards.
func (g *guest) removeSandbox(_ context.Context, id string) (wire.Nothing, error) {
	s, err := g.sandbox(id, true)
	if err != nil {
		return wire.Nothing{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.halt(causeRemoved)
	trash := g.path(trashDir, id)
	if err = os.Rename(string(s.dir), trash); err == nil || errors.Is(err, fs.ErrNotExist) {
		s.removed, err = true, nil
		g.mu.Lock()
		delete(g.sandboxes, id)
		g.mu.Unlock()
	}
	g.removedAt.Store(time.Now().UnixNano())
	inBurst := s.releaseNext != nil
	g.chores.Go(func() {
		if inBurst {
			time.Sleep(replyLead)
			s.releaseNext()
		}
		if in != nil {
			in.Close()
		}
		g.delete(trash, inBurst && in != nil && in.disk.atMost(maxWaitingSize))
	})
	return wire.Nothing{}, err
}
