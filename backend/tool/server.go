package tool

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

const (
	// maxCalls is how many one server has at once, from all sandboxes.
	maxCalls   = 256
	maxBackOff = time.Minute
)

// server is one that is registered, running or not.
type server struct {
	spec
	// shown is the spec as anyone is told it.
	shown      spec
	registry   *Registry
	name       string
	createdAt  time.Time
	unreadable *api.Error
	// kept is set while it has its file.
	kept atomic.Bool
	// ctx ends when it is removed, or the registry closes.
	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	tools    []api.Tool
	listedAt time.Time
	// At most one of session and change is set.
	session *session
	change  *change
	// known has the values that it was given. Old ones stay, since it may have stored them.
	known mask.Known
	// failures counts those since it last answered a call.
	failures  int
	notBefore time.Time
	problem   *api.Error
}

// change is a start or a stop. It outlasts whoever asked for it.
type change struct {
	starts bool
	// failure is set, or left nil, before done is closed.
	done    chan struct{}
	failure *api.Error
}

func newServer(r *Registry, name string, stored record) *server {
	s := &server{
		spec: stored.spec, shown: stored.masked(), registry: r, name: name, createdAt: stored.CreatedAt, unreadable: stored.unreadable,
		tools: stored.Tools, listedAt: stored.ListedAt, problem: stored.unreadable,
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// acquire returns the running session, which the caller releases.
func (s *server) acquire(ctx context.Context) (*session, error) {
	for {
		now, pending, err := s.step()
		if pending == nil {
			return now, err
		}
		select {
		case <-pending.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if pending.starts && pending.failure != nil {
			return nil, new(*pending.failure)
		}
	}
}

// step returns a session, a change to wait for, or a refusal.
func (s *server) step() (*session, *change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, wait := s.session, time.Until(s.notBefore)
	switch {
	case s.ctx.Err() != nil:
		return nil, nil, s.errStopped()
	case s.unreadable != nil:
		return nil, nil, new(*s.unreadable)
	case s.change != nil:
		return nil, s.change, nil
	case now != nil && now.stamp != s.stamp():
		return nil, s.retire(now, nil), nil
	case now != nil && now.users >= maxCalls:
		return nil, nil, api.Errorf(api.CodeRateLimited, "the tool server %s has %d calls already", s.name, maxCalls).Hintf("Try again when some have ended.")
	case now != nil:
		now.users++
		return now, nil, nil
	case wait > 0:
		return nil, nil, api.Errorf(api.CodeToolServerFailed, "the tool was not called, since its server keeps failing. Last time %s", s.problem.Detail).
			Hintf("A call in %v starts it again, and so does `draftbox tool restart %s` on the host.", (wait + time.Second).Truncate(time.Second), s.name)
	}
	start := &change{starts: true, done: make(chan struct{})}
	s.change = start
	go func() {
		started, failure := s.start()
		s.finish(start, started, failure)
	}()
	return nil, start, nil
}

func (s *server) errStopped() *api.Error {
	return api.Errorf(api.CodeToolServerFailed, "the tool server %s was stopped", s.name).Hintf("If a call was under way, find out whether it took effect before you call again.")
}

func (s *server) release(now *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.users--; now.users == 0 && now.ending == nil {
		now.idle.Reset(s.registry.idle)
	}
}

// retire ends a session, unless that has begun. With no cause it is an orderly stop. It needs the lock.
func (s *server) retire(now *session, cause error) *change {
	if now.ending == nil {
		now.ending = &change{done: make(chan struct{})}
		s.session, s.change = nil, now.ending
		now.idle.Stop()
		go func() { s.finish(now.ending, nil, now.close("failed", cause)) }()
	}
	return now.ending
}

// fail is retire for a caller that lacks the lock.
func (s *server) fail(now *session, cause error) *change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.retire(now, cause)
}

// finish ends a change, which has left a session, a failure or neither.
func (s *server) finish(c *change, now *session, failure *api.Error) {
	defer close(c.done)
	what := "stopped"
	switch {
	case now != nil:
		what = "started"
	case failure != nil:
		what = "failed"
	}
	defer s.tell(what)
	s.mu.Lock()
	defer s.mu.Unlock()
	c.failure, s.change, s.session, s.problem = failure, nil, now, failure
	// A secret that is locked or missing is no fault of the server's.
	if failure != nil && failure.Code == api.CodeToolServerFailed {
		// The first failure is mended at once.
		if s.failures++; s.failures > 1 {
			s.notBefore = time.Now().Add(min(time.Second<<min(s.failures-2, 8), maxBackOff))
		}
	}
	if now == nil {
		return
	}
	now.idle = time.AfterFunc(s.registry.idle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if now.users == 0 {
			s.retire(now, nil)
		}
	})
	go func() { s.fail(now, now.wait()) }()
}

// stop returns when the session that there is, or that is being started, has ended.
func (s *server) stop() {
	for {
		s.mu.Lock()
		pending := s.change
		if s.session != nil {
			pending = s.retire(s.session, nil)
		}
		if s.mu.Unlock(); pending == nil {
			return
		}
		if <-pending.done; !pending.starts {
			return
		}
	}
}

func (s *server) close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.stop()
}

func (s *server) restart(ctx context.Context) error {
	s.stop()
	s.forgive()
	now, err := s.acquire(ctx)
	if err == nil {
		s.release(now)
	}
	return err
}

func (s *server) forgive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures, s.notBefore = 0, time.Time{}
}

func (s *server) reviewSecrets() {
	s.mu.Lock()
	var ending *change
	if s.session != nil && s.session.stamp != s.stamp() {
		ending = s.retire(s.session, nil)
	}
	if s.mu.Unlock(); ending != nil {
		<-ending.done
	}
}
