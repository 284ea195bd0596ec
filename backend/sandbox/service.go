package sandbox

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/egress/forward"
	"github.com/draftbox-dev/draftbox/backend/event"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/audit"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/policy/rego"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/image/rootfs"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/setup"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/tool"
)

// Parts are what a [Service] works with.
type Parts struct {
	Home    paths.Home
	Store   *store.Store
	Tokens  *auth.Tokens
	Machine *machine.Fleet
	Log     *slog.Logger
	// MachineIdle is how long a managed machine stays on with nothing to do. With 0 it stays.
	MachineIdle time.Duration
	// MemberIdle is how long an empty member of a pool is kept for the next sandbox.
	MemberIdle time.Duration
	// Passphrase is the one for the secrets that the environment gave, or "".
	Passphrase string
}

// Service manages the sandboxes of one home.
type Service struct {
	Parts
	events   *event.Log
	auditLog *audit.Log
	desk     *approval.Desk
	layers   *frozen.Library
	images   *image.Store
	forwards *forward.Forwards
	profiles profile.Library
	rego     rego.Engine
	gitUser  gitrepo.User
	tracked  draft.TrackedCache
	burst    burst
	roots    rootfs.Layers
	rules    rulesCache
	signIns  auth.SignIns
	uplink   uplink
	setups   setup.Builds
	vault    *secret.Vault
	tools    *tool.Registry
	// admission hands out the slots for costly work.
	admission   admission.Queue
	metrics     *metrics.Metrics
	pruning     pruning
	scrapedDisk scrapedDisk
	// subscriptions keeps the vault's sign-ins fresh.
	subscriptions subscriptions
	// measuring and counting hold a value for each job of an overview that is under way.
	measuring, counting chan struct{}
	// editing is held for each change to the user's profiles, their MCP clients' config, and their stdio agents.
	editing sync.Mutex
	// private lists Draftbox's own folders.
	private []string
	// warned is set once a sandbox has been told which limits the machine lacks.
	warned atomic.Bool
	turns  turns
	// doors holds the locks of [Service.doorOf].
	doors sync.Map
	// starting holds a [startingRun] by its id, until it is tracked or has failed.
	starting sync.Map
	// lastShares holds, by id, the shares of removed sandboxes, whose agents must still hear of that.
	lastShares sync.Map
	// defaulting holds a channel for each default sandbox that is being found or made.
	defaulting sync.Map

	// ctx ends when the service closes. Work that must not stop halfway when a
	// caller leaves uses it, and so does all in the background.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu     sync.Mutex
	byName map[string]*box
	byID   map[string]*box
	// byMachine holds each box under its machine's name, and under its pool's.
	byMachine map[string]map[*box]struct{}
	// runs holds those that have not ended, and runsIn the same by their sandbox's id.
	runs    map[string]*liveRun
	runsIn  map[string][]*liveRun
	closing bool
	// left tells of the machines that a shutdown could not stop.
	left []api.Warning
}

// Open loads the sandboxes, finds their runs, and clears what a crash left behind.
func Open(ctx context.Context, parts Parts) (*Service, error) {
	s := &Service{
		Parts: parts, events: event.NewLog(parts.Store), profiles: profile.Library{Dir: parts.Home.Profiles()},
		private: parts.Home.Private(),
		byName:  map[string]*box{}, byID: map[string]*box{}, byMachine: map[string]map[*box]struct{}{},
		runs: map[string]*liveRun{}, runsIn: map[string][]*liveRun{},
		measuring: make(chan struct{}, maxMeasuring), counting: make(chan struct{}, maxCounting),
	}
	s.metrics = metrics.New()
	s.admission.Limits = admission.DefaultLimits()
	s.admission.Admitted = func(p admission.Priority, waited time.Duration) { s.metrics.Waited(p.String(), waited) }
	s.admission.Refused = func(p admission.Priority) { s.metrics.Refused(p.String()) }
	s.profiles.CheckPolicy = s.rego.Check
	s.images = s.newImageStore()
	s.events.Shared = s.sharedWith
	s.events.Added = func(e api.Event) {
		s.metrics.Event(e)
		s.outdateRequest(e)
		if e.Type == api.EventRunEnded {
			s.touch(e.SandboxID)
		}
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if err = s.openVault(ctx); err != nil {
		s.cancel()
		return nil, err
	}
	if s.auditLog, err = audit.Open(ctx, s.Store, s.Home.AuditAnchor(), s.warn); err != nil {
		s.cancel()
		return nil, err
	}
	s.events.Audit = s.auditEvent
	s.tools = s.newToolRegistry()
	loaded := make(chan struct{})
	defer close(loaded)
	s.Machine.Open(s.machineHooks(loaded))
	s.Machine.Renew(ctx)
	s.layers, err = frozen.Open(ctx, s.Store, s.Machine, func(doing string, work func(context.Context) error) {
		s.spawn(func() { s.warn(doing, work(s.ctx)) })
	})
	if err == nil {
		err = s.load(ctx)
	}
	if err == nil {
		s.forwards, err = forward.Open(s.ctx, s.Store, s.dialPort)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	for _, m := range s.Machine.Listed() {
		// A managed one catches up whenever it comes on, and no remote one is waited for.
		caughtUp := m.Managed()
		if !m.Remote() {
			err := s.catchUp(m)
			s.warn("reach the machine", err)
			caughtUp = err == nil
		}
		s.startTending(m, caughtUp)
	}
	s.spawn(s.tend)
	return s, nil
}

// Close lets go of the sandboxes, which keep running.
func (s *Service) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	if s.desk != nil {
		s.desk.Close()
	}
	s.tools.Close()
	s.background.Wait()
	s.subscriptions.keeper.Close()
	s.Machine.Close()
	if err := s.auditLog.Close(); err != nil {
		s.Log.Warn("failed to write the audit log", "error", err)
	}
}

// Shutdown stops every sandbox, the guests and the managed machines.
func (s *Service) Shutdown(caller auth.Caller) error {
	if err := caller.May(auth.Administer); err != nil {
		return err
	}
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	s.setups.CancelAll()
	var stops sync.WaitGroup
	for _, m := range s.Machine.All() {
		stops.Go(func() {
			if h := s.halt(caller, m, "stop", true); m.Managed() {
				s.noteLeft(m.Leave(s.ctx, func(ctx context.Context) error { return s.stopMachine(ctx, m, h) }))
			} else {
				h.Quiet()
			}
		})
	}
	stops.Wait()
	s.tools.Close()
	s.Machine.Shutdown(s.ctx)
	return nil
}

func (s *Service) noteLeft(err error) {
	if s.warn("stop a machine", err); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.left = append(s.left, *machine.ProblemOf(err))
	}
}

// LeftRunning tells of the machines that [Service.Shutdown] could not stop.
func (s *Service) LeftRunning() []api.Warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.left)
}

// Busy reports whether the manager is needed though no client is connected.
func (s *Service) Busy() bool {
	return len(s.bearers()) > 0 || s.desk.Waits() || slices.ContainsFunc(s.Machine.All(), (*machine.Machine).Lit) ||
		slices.ContainsFunc(s.boxes(), func(b *box) bool { return b.row().State == api.Running })
}

func errClosing() error {
	return api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again in a moment.")
}

func (s *Service) refuseIfClosing() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return errClosing()
	}
	return nil
}
