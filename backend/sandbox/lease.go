package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	leaseFormat = 1
	// LeasePrefix starts the name of each leased sandbox.
	LeasePrefix = "e2b-"
	// LeaseUser is the name that programs in one expect to have.
	LeaseUser = "user"
	// LeaseHome is their home.
	LeaseHome = "/home/" + LeaseUser
	// BaseTemplate is the key's own profile, unless a profile or an image has that name.
	BaseTemplate = "base"

	maxMetadata = 64 << 10
)

// lease marks a sandbox that a program written for E2B has made. It has no project, and an
// end that its maker moves. Its JSON is part of the database's format, and it never changes in place.
type lease struct {
	V        int               `json:"v"`
	Template string            `json:"template"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// Passes holds the hash of each door's.
	Passes map[auth.Door][]byte `json:"passes"`
	EndsAt time.Time            `json:"ends_at"`
	// PauseAtEnd pauses it where it would be removed.
	PauseAtEnd bool `json:"pause_at_end,omitempty"`
	// Paused keeps it past its end.
	Paused bool `json:"paused,omitempty"`
}

// LeaseRequest asks for a leased sandbox.
type LeaseRequest struct {
	// Key is the secret of the caller's token, from which the passes follow.
	Key string
	// Template names a profile or an image.
	Template          string
	Env               []api.Text
	Metadata          map[string]string
	Timeout           time.Duration
	NoNet, PauseAtEnd bool
}

// Leased is a sandbox with its lease.
type Leased struct {
	api.Sandbox
	Template   string
	Metadata   map[string]string
	EndsAt     time.Time
	PauseAtEnd bool
}

func (r record) leased() Leased {
	return Leased{r.api(), r.Lease.Template, r.Lease.Metadata, r.Lease.EndsAt, r.Lease.PauseAtEnd}
}

// leasedTo leaves out a sandbox that is only shared, since the passes are its maker's.
func (r record) leasedTo(id string) bool {
	return r.Lease != nil && r.CreatedBy == id && (r.State == api.Running || r.State == api.Stopped)
}

// leaseKey holds the [LeaseRequest] in the context of its create.
type leaseKey struct{}

// CreateLeased is [Service.Create] for a leased sandbox.
func (s *Service) CreateLeased(ctx context.Context, caller auth.Caller, request LeaseRequest) (Leased, error) {
	if err := caller.May(auth.Work); err != nil {
		return Leased{}, err
	}
	size := 0
	for name, value := range request.Metadata {
		size += len(name) + len(value) + 1
	}
	if size > maxMetadata {
		return Leased{}, api.Errorf(api.CodeTooLarge, "the metadata is over %d KiB", maxMetadata>>10).Hintf("Keep large data in a file of the sandbox.")
	}
	wanted := api.CreateSandbox{Name: LeasePrefix + strings.ToLower(rand.Text()[:12]), Env: request.Env}
	if request.NoNet {
		wanted.Net = "none"
	}
	if err := s.chooseTemplate(request.Template, &wanted); err != nil {
		return Leased{}, err
	}
	made, err := s.Create(context.WithValue(ctx, leaseKey{}, request), caller, wanted)
	if err != nil {
		return Leased{}, err
	}
	return s.Lease(caller, made.Name)
}

// chooseTemplate never passes over a profile that does not load, since the image would get other rules.
func (s *Service) chooseTemplate(name string, wanted *api.CreateSandbox) error {
	if !strings.ContainsAny(name, ":/@") {
		if _, err := s.profiles.Named(name); !api.IsCode(err, api.CodeNotFound) {
			wanted.Profile = name
			return err
		}
	}
	switch _, err := s.images.Get(name); {
	case err == nil:
		wanted.Image = name
	case !api.IsCode(err, api.CodeNotFound) && !api.IsCode(err, api.CodeInvalidRequest):
		return err
	case name != BaseTemplate:
		return api.Errorf(api.CodeNotFound, "the template %.100q is neither a profile nor an image", name).
			Hintf("See `draftbox profile ls` and `draftbox image ls`. The owner gets an image with `draftbox image pull REF`.")
	}
	return nil
}

// decideLease does nothing unless [Service.CreateLeased] asks.
func decideLease(ctx context.Context, guest wire.Hello, r *record) error {
	request, asked := ctx.Value(leaseKey{}).(LeaseRequest)
	if !asked {
		return nil
	}
	if !guest.Users && !r.guessed {
		return errOldGuest("serve E2B's calls")
	}
	r.User, r.Workdir = LeaseUser, cmp.Or(r.Workdir, LeaseHome)
	r.Lease = &lease{
		V: leaseFormat, Template: request.Template, Metadata: request.Metadata, Passes: map[auth.Door][]byte{},
		EndsAt: r.CreatedAt.Add(request.Timeout), PauseAtEnd: request.PauseAtEnd,
	}
	for _, door := range []auth.Door{auth.DoorWork, auth.DoorPorts} {
		r.Lease.Passes[door] = auth.PassHash(auth.Pass(request.Key, door, r.Name))
	}
	return nil
}

// setLease keeps the time of the sandbox's removal in step, which has its only record here.
func (r *record) setLease(l lease) {
	if r.Lease, r.ExpiresAt = &l, l.EndsAt; l.Paused || l.PauseAtEnd {
		r.ExpiresAt = time.Time{}
	}
}

func (r *record) loadLease() error {
	if r.Lease == nil {
		return nil
	} else if r.Lease.V != leaseFormat {
		return api.Errorf(api.CodeNewerData, "the lease of sandbox %s is in format %d, and this Draftbox knows only %d", r.Name, r.Lease.V, leaseFormat).
			Hintf("Upgrade Draftbox. Nothing was changed.")
	}
	r.setLease(*r.Lease)
	return nil
}

// beginLease counts a new sandbox's time from its start, since setup may have been long.
func (r *record) beginLease() {
	if r.Lease != nil && r.State == api.Creating {
		l := *r.Lease
		l.EndsAt = time.Now().UTC().Add(l.EndsAt.Sub(r.CreatedAt))
		r.setLease(l)
	}
}

// Lease returns one of the caller's leased sandboxes.
func (s *Service) Lease(caller auth.Caller, name string) (Leased, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return Leased{}, err
	}
	if r := b.row(); r.leasedTo(caller.ID) {
		return r.leased(), nil
	}
	return Leased{}, errNoSandbox(name)
}

// Leases lists the caller's leased sandboxes, in no order.
func (s *Service) Leases(caller auth.Caller) (list []Leased, _ error) {
	for _, b := range s.boxes() {
		if r := b.row(); r.leasedTo(caller.ID) {
			list = append(list, r.leased())
		}
	}
	return list, caller.May(auth.Look)
}

// ShowPass returns the maker of a leased sandbox to whoever has a door's pass, and a context
// that ends with the maker's token. A wrong pass gets the answer of a sandbox that is gone.
func (s *Service) ShowPass(name string, door auth.Door, pass string) (auth.Caller, context.Context, error) {
	s.mu.Lock()
	b := s.byName[name]
	s.mu.Unlock()
	if b == nil || b.row().Lease == nil {
		return auth.Caller{}, nil, errNoSandbox(name)
	}
	r := b.row()
	if subtle.ConstantTimeCompare(r.Lease.Passes[door], auth.PassHash(pass)) != 1 {
		s.NoteRefusal(api.AuditTokenRefused, "a wrong pass for sandbox "+r.Name)
		return auth.Caller{}, nil, errNoSandbox(name)
	}
	return s.Tokens.StandIn(r.CreatedBy)
}

// outlivesOwner reports whether a run goes on with nobody attached, as E2B's background commands do.
func (s *Service) outlivesOwner(run *liveRun) bool {
	b := s.boxByID(run.ref.Sandbox)
	return b != nil && b.row().leasedTo(run.started.StartedBy)
}

// EndedWithSandbox reports whether a run was ended by its sandbox's stop or removal.
func EndedWithSandbox(run api.Run) bool {
	return slices.ContainsFunc(run.Notes, func(note api.Warning) bool {
		return note.Code == wire.NoteStopped || note.Code == "removed"
	})
}
