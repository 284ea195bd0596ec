package frozen

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// maxRounds bounds the freezes of a source in which git is at work.
const maxRounds = 3

// Result is a source as a base.
type Result struct {
	Top string
	Omissions
	// Reused says that the machine had layers to build on.
	Reused bool
}

// place is where layers go. It outlasts the sandbox.
type place struct {
	machine *machine.Machine
	sandbox string
}

// chain lets the callers who freeze one source take turns.
type chain struct {
	turn  chan struct{}
	users int
	// last is good for all who came before its scan began. It is pinned until release.
	last    Result
	began   time.Time
	release func()
}

// Freeze returns a source as it is now, and sends only what the machine lacks.
// The result is safe from clean-up until release is called.
func (l *Library) Freeze(ctx context.Context, sandbox string, source Source) (_ Result, release func(), _ error) {
	came := time.Now()
	m, err := l.machine.Of(sandbox)
	if err != nil {
		return Result{}, nil, err
	}
	c, leave := l.join(m.Name + " " + source.key())
	defer leave()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Result{}, nil, ctx.Err()
	}
	if !c.began.After(came) {
		began := time.Now()
		result, release, err := l.freeze(ctx, place{m, sandbox}, source)
		if err != nil {
			return Result{}, nil, err
		}
		c.release()
		c.last, c.began, c.release = result, began, release
	} else {
		c.last.Reused = true
	}
	return c.last, l.Pin(c.last.Top), nil
}

func (l *Library) join(key string) (_ *chain, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chains[key] == nil {
		l.chains[key] = &chain{turn: make(chan struct{}, 1), release: func() {}}
	}
	c := l.chains[key]
	c.users++
	return c, func() {
		l.mu.Lock()
		c.users--
		last := c.users == 0
		if last {
			delete(l.chains, key)
		}
		l.mu.Unlock()
		if last {
			c.release()
		}
	}
}

// Survey finds what a freeze would leave out, and sends nothing.
func Survey(ctx context.Context, source Source) (Omissions, error) {
	host, err := openHost(source.dir)
	if err != nil {
		return Omissions{}, errUnreadable(source.dir, "", err)
	}
	defer host.close()
	s, err := scan(ctx, source, host, new(atomic.Int64))
	if err != nil {
		return Omissions{}, err
	}
	return s.Omissions, nil
}

func (l *Library) freeze(ctx context.Context, to place, source Source) (result Result, release func(), err error) {
	p, done := l.watch(source.project)
	defer done()
	if result.Top, release, err = l.head(ctx, to, source); err != nil {
		return result, nil, err
	}
	result.Reused = result.Top != ""
	for round, again := 1, true; again && round <= maxRounds; round++ {
		id := store.NewID(layerPrefix)
		releaseOld, releaseNew := release, l.Pin(id)
		release = func() { releaseOld(); releaseNew() }
		if again, err = l.advance(ctx, to, source, &result, id, p, round == maxRounds); err != nil {
			release()
			return result, nil, err
		}
	}
	l.touch(result.Top)
	l.squashSoon(to, result.Top)
	return result, release, nil
}

// advance brings a result up to date, with the layer id if it needs one. It
// reports whether git was at work meanwhile.
func (l *Library) advance(ctx context.Context, to place, source Source, result *Result, id string, p *progress, last bool) (again bool, _ error) {
	host, err := openHost(source.dir)
	if err != nil {
		return false, errUnreadable(source.dir, "", err)
	}
	defer host.close()
	p.begin(0, 0)
	s, err := scan(ctx, source, host, &p.files)
	if err != nil {
		return false, err
	}
	old, err := l.tree(result.Top)
	if err != nil {
		return false, err
	}
	layer, differs := delta(old, &s.root)
	if result.Omissions = s.Omissions; !differs {
		return false, nil
	}
	parent, err := l.footing(ctx, to, result.Top)
	if err != nil {
		return false, err
	}
	held, err := l.tree(cmp.Or(source.worktree, parent))
	if err != nil {
		return false, err
	}
	sent, err := s.send(ctx, to.machine, to.sandbox, id, &layer, held, p)
	if err != nil {
		return false, err
	}
	// The layer says nothing of these, so an older version shows until the next round.
	for _, path := range sent.gone {
		layer.remove(path)
		again = again || old.find(path) != nil
	}
	if err := l.record(db.ListLayersRow{ID: id, Source: source.key(), Parent: parent, Bytes: sent.bytes, Machine: to.machine.Name}, &layer); err != nil {
		return false, err
	}
	if last && sent.withheld != "" {
		return false, api.Errorf(api.CodeConflict, "%q keeps changing, and cannot be checked for credentials", sent.withheld).Hintf("Try again once git is done.")
	}
	result.Top = id
	return again || s.unsettled.Load(), nil
}

// head pins the base that a freeze builds on. It is "" where the machine has none whole.
func (l *Library) head(ctx context.Context, to place, source Source) (top string, release func(), _ error) {
	l.mu.Lock()
	if top = l.newest(to.machine.Name, source.key()); top == "" {
		top = l.newest(to.machine.Name, source.rules)
	}
	ids, forgotten := l.lineage(top)
	release = l.pin(top)
	l.mu.Unlock()
	// Asked even of no layers, so that a guest too old for them says so before any work.
	lost, err := machine.Call(ctx, to.machine, to.sandbox, wire.LostLayers, ids)
	if err != nil {
		release()
		return "", nil, err
	}
	if forgotten != nil || len(lost) > 0 {
		top = ""
	}
	return top, release, nil
}

// newest returns the last layer made on a machine of the sources whose keys start so, or "". It needs the lock.
func (l *Library) newest(on, key string) (top string) {
	for id, row := range l.layers {
		if key != "" && row.Machine == on && strings.HasPrefix(row.Source, key) && row.CreatedAt > l.layers[top].CreatedAt {
			top = id
		}
	}
	return top
}
