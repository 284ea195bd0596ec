package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

const (
	sandboxPrefix = "sb_"
	runPrefix     = "run_"
	// maxSandboxes bounds what a careless agent can pile up.
	maxSandboxes    = 10_000
	maxHiddenListed = 100
)

var (
	validName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	notForName = regexp.MustCompile(`[^a-z0-9]+`)
)

// Create makes a sandbox and starts it. If that fails, nothing is left.
func (s *Service) Create(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (api.Sandbox, error) {
	return s.createOrAsk(ctx, caller, request)
}

func (s *Service) create(ctx context.Context, caller auth.Caller, request api.CreateSandbox, trial bool) (made api.Sandbox, err error) {
	if err := caller.May(auth.Work); err != nil {
		return api.Sandbox{}, err
	}
	ctx, done := s.observeCreate(ctx)
	defer func() { done(made, err) }()
	if request.Template != "" {
		return s.createFromTemplate(ctx, caller, request)
	}
	p, releaseImage, err := s.planWithImage(ctx, caller, request, trial)
	defer leaveOnFailure(p.seat, &err)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer releaseImage()
	r := p.record
	if r.setup != nil {
		defer r.setup.end()
	}
	if err := s.mintSecrets(ctx, &r, false); err != nil {
		return api.Sandbox{}, err
	}
	slot, err := s.admit(caller, false)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer slot.Release()
	if r.Trial = trial; !trial {
		s.markRepeated(r.Warnings)
	}
	next := s.burst.join(&r)
	b, err := s.reserve(r, request.Name)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer b.mu.Unlock()
	b.mu.slot.Store(slot)
	b.mu.span.Store(tracing.From(ctx))
	b.next = next
	if r.Frozen != nil {
		p.tracked, err = s.insertFrozen(ctx, b, request.From)
	} else {
		err = s.Store.Write(b.row().insert)
	}
	if err == nil {
		err = s.setUp(ctx, b)
	}
	if err == nil {
		err = s.startWith(b, p.view)
	}
	if err != nil {
		s.warn("clear a sandbox that did not start", s.remove(b, nil))
		return api.Sandbox{}, err
	}
	b.mu.releaseSlot()
	s.markSkipWorktree(b, p.tracked)
	s.listBase(b)
	return b.row().api(), nil
}

// markRepeated lets a client tell only once that limits are not enforced, or that Docker does not run.
func (s *Service) markRepeated(warnings []api.Warning) {
	for i, warning := range warnings {
		if warning.Code == warnUnenforced {
			warnings[i].Repeated = s.warned.Swap(true)
		}
		if warning.Code == warnCompose {
			_, warnings[i].Repeated = s.uplink.toldCompose.LoadOrStore(warning, true)
		}
	}
}

// insertFrozen gives a new sandbox its base and its row, and returns the hidden paths that are still to be marked.
func (s *Service) insertFrozen(ctx context.Context, b *box, from string) (tracked []string, _ error) {
	r := b.row()
	if !r.Trial {
		if err := s.checkCap("make a sandbox"); err != nil {
			return nil, err
		}
	}
	base, release, err := s.freeze(ctx, r)
	if err != nil {
		return nil, err
	}
	defer release()
	base.noteIn(&r)
	b.current.Store(&r)
	if err := s.Store.Write(r.insert); err != nil || from == "" {
		return base.Tracked, err
	}
	base, releaseCheckout, err := s.checkOutBase(ctx, b, from, base)
	if err != nil {
		return nil, err
	}
	defer releaseCheckout()
	return nil, s.save(b, update{edit: base.noteIn})
}

// planned is a sandbox that has been decided, and not made.
type planned struct {
	record
	view draft.View
	// tracked holds the hidden paths that git tracks.
	tracked []string
}

// plan leaves no trace.
func (s *Service) plan(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (planned, error) {
	if err := checkName(request.Name); err != nil {
		return planned{}, err
	}
	r := record{
		ID: store.NewID(sandboxPrefix), Name: request.Name, State: api.Creating,
		CreatedBy: caller.ID, CreatedAt: time.Now().UTC(), AfterRun: request.AfterRun,
	}
	if err := s.decide(ctx, caller, request, &r); err != nil {
		return planned{}, err
	}
	view, err := s.viewToStart(r)
	if err != nil || r.Frozen != nil {
		return planned{record: r, view: view}, err
	}
	tracked, err := s.tracked.Tracked(s.viewer(r), view.Hidden)
	r.noteHidden(view.Hidden, tracked)
	return planned{r, view, tracked}, err
}

// planAny is [Service.plan] for a request that may have a template.
func (s *Service) planAny(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (planned, error) {
	if request.Template != "" {
		return s.planTemplate(ctx, caller, request)
	}
	return s.plan(ctx, caller, request)
}

// noteHidden records what the user must be told. Tracked are the hidden paths that git tracks.
func (r *record) noteHidden(hidden, tracked []string) {
	r.Hidden, r.HiddenCount = api.Texts(hidden[:min(len(hidden), maxHiddenListed)]), len(hidden)
	if len(tracked) > 0 {
		r.addWarning(warnHiddenInHistory, "Remove it from the history, and change any secret in it.",
			"git tracks the hidden %s, so the sandbox can still read it from the history", phrase.SomeOf(tracked))
	}
}

// reserve takes the sandbox's name, or finds it one, and returns its box locked.
func (s *Service) reserve(r record, asked string) (*box, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRoomLocked(asked); err != nil {
		return nil, err
	}
	for r.Name == "" || s.byName[r.Name] != nil {
		r.Name = makeName(r.Project)
	}
	b := s.enlist(r)
	b.mu.Lock()
	return b, nil
}

// checkName lets "" pass, for which a name is made up.
func checkName(name string) error {
	if name != "" && (!validName.MatchString(name) || strings.HasPrefix(name, sandboxPrefix) || strings.HasPrefix(name, runPrefix)) {
		return api.Errorf(api.CodeInvalidRequest, "%.80q cannot be a sandbox's name", name).
			Hintf("Use up to 63 letters, digits, '.', '_' and '-'. Start with a letter or a digit, and not with %s or %s.", sandboxPrefix, runPrefix)
	}
	return nil
}

// checkRoom refuses one more sandbox, whose name may be "".
func (s *Service) checkRoom(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkRoomLocked(name)
}

func (s *Service) checkRoomLocked(name string) error {
	switch {
	case s.closing:
		return errClosing()
	case len(s.byID) >= maxSandboxes:
		return api.Errorf(api.CodeTooLarge, "there are %d sandboxes already", maxSandboxes).Hintf("Remove some with `draftbox rm`.")
	case s.byName[name] != nil:
		return api.Errorf(api.CodeNameTaken, "there is a sandbox named %s already", name).Hintf("Choose another name, or remove it with `draftbox rm %s`.", name)
	}
	return nil
}

func makeName(project string) string {
	stem := strings.Trim(notForName.ReplaceAllString(strings.ToLower(filepath.Base(project)), "-"), "-")
	return cmp.Or(stem[:min(len(stem), 24)], "sandbox") + "-" + strings.ToLower(rand.Text()[:4])
}
