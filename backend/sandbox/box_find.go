package sandbox

import (
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// Ref names a sandbox by its name or id.
type Ref struct {
	Name string
	// Version, unless it is 0, must be the sandbox's.
	Version int64
}

func errNoSandbox(name string) error {
	return api.Errorf(api.CodeNotFound, "there is no sandbox %.80q", name).Hintf("See `draftbox ls`.")
}

// find is the one check of rights on a sandbox.
func (s *Service) find(caller auth.Caller, action auth.Action, name string) (*box, error) {
	if err := caller.May(action); err != nil {
		return nil, err
	}
	s.mu.Lock()
	b := s.byName[name]
	if b == nil {
		b = s.byID[name]
	}
	s.mu.Unlock()
	if b == nil || !b.row().seenBy(caller) {
		return nil, errNoSandbox(name)
	}
	return b, nil
}

// Get returns one sandbox.
func (s *Service) Get(caller auth.Caller, name string) (api.Sandbox, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return api.Sandbox{}, err
	}
	return b.api(), nil
}

// List returns the sandboxes that caller sees, oldest first.
func (s *Service) List(caller auth.Caller) ([]api.Sandbox, error) {
	boxes := s.boxesListedFor(caller)
	list := make([]api.Sandbox, len(boxes))
	for i, b := range boxes {
		list[i] = b.api()
	}
	return list, caller.May(auth.Look)
}

func (s *Service) boxesListedFor(caller auth.Caller) []*box {
	boxes := s.boxesWhere(func(r *record) bool { return r.listedFor(caller) })
	slices.SortFunc(boxes, func(a, b *box) int { return a.current.Load().CreatedAt.Compare(b.current.Load().CreatedAt) })
	return boxes
}

// enlist gives a record its box. It needs the service's lock, as does delist.
func (s *Service) enlist(r record) *box {
	b := newBox(r)
	s.byName[r.Name], s.byID[r.ID] = b, b
	for _, name := range r.machineNames() {
		if s.byMachine[name] == nil {
			s.byMachine[name] = map[*box]struct{}{}
		}
		s.byMachine[name][b] = struct{}{}
	}
	return b
}

func (s *Service) delist(b *box) {
	r := b.row()
	delete(s.byName, r.Name)
	delete(s.byID, r.ID)
	for _, name := range r.machineNames() {
		if delete(s.byMachine[name], b); len(s.byMachine[name]) == 0 {
			delete(s.byMachine, name)
		}
	}
}

func (s *Service) boxes() []*box {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byID))
}

// boxesWhere copies no record, so it is for what happens often. match must take no lock.
func (s *Service) boxesWhere(match func(*record) bool) (boxes []*box) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.byID {
		if match(b.current.Load()) {
			boxes = append(boxes, b)
		}
	}
	return boxes
}

func (s *Service) boxByID(id string) *box {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// boxesOn returns for a pool those of all its members.
func (s *Service) boxesOn(m *machine.Machine) []*box { return s.boxesOnNamed(m.Name) }

func (s *Service) boxesOnNamed(name string) []*box {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.byMachine[name]))
}
