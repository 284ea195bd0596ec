package machine

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxAdded bounds the machines that users add. The members of pools do not count.
const maxAdded = 64

// Load takes the kinds of machine that users may add, and the machines whose records are
// in dir. It comes before [Fleet.Open], and waits for no network.
func (f *Fleet) Load(dir string, kinds ...Kind) error {
	f.dir, f.kinds = dir, kinds
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord || !addable(name) {
			continue
		}
		var m *Machine
		r, err := f.read(name)
		if err == nil {
			m, err = f.build(r)
		}
		if err != nil {
			m = f.added(name, unreadable{err}, &Spec{Name: name})
		}
		for _, each := range append(m.Members(), m) {
			f.byName[each.Name] = each
		}
	}
	return nil
}

func (f *Fleet) added(name string, driver Driver, spec *Spec) *Machine {
	m := New(name, driver)
	m.fleet, m.spec = f, spec
	return m
}

func (f *Fleet) kindOf(address api.MachineAddress) (Kind, error) {
	kinds := slices.DeleteFunc(slices.Clone(f.kinds), func(k Kind) bool { return !k.Reaches(address) })
	if len(kinds) != 1 {
		return nil, api.Errorf(api.CodeInvalidRequest, "a machine needs one address, of a kind that this Draftbox has").
			Hintf("Give `draftbox machine add` either --ssh HOST or --kube CONTEXT.")
	}
	return kinds[0], nil
}

// build makes the machine of a record, with its members.
func (f *Fleet) build(r record) (*Machine, error) {
	kind, _ := f.kindOf(r.Address)
	dir := filepath.Join(f.dir, r.Name)
	switch kind := kind.(type) {
	case Opener:
		return f.added(r.Name, kind.Open(r.Spec, dir), &r.Spec), nil
	case PoolOpener:
		m := f.added(r.Name, nil, &r.Spec)
		m.pool = &pool{Pool: kind.OpenPool(r.Spec, dir), head: m}
		for _, member := range r.Members {
			m.pool.members = append(m.pool.members, m.pool.build(member))
		}
		return m, nil
	}
	return nil, api.Errorf(api.CodeMachineUnreachable, "%s is of a kind of machine that this Draftbox lacks", f.recordPath(r.Name)).
		Hintf("Upgrade Draftbox, or forget the machine with `draftbox machine rm -f %s`.", r.Name)
}

// Add checks that a machine can work, and keeps it. It does not start it.
func (f *Fleet) Add(ctx context.Context, name string, size api.MachineSize, address api.MachineAddress) (*Machine, error) {
	spec := Spec{Name: Canonical(name), ID: randomHex(6), Size: size, Address: address}
	if !addable(spec.Name) {
		return nil, api.Errorf(api.CodeInvalidRequest, "%.80q cannot be the name of a machine that you add", name).
			Hintf("Use up to 30 letters, digits and '-', with no '-' at an end, and neither %s nor %s.", api.MachineLocal, api.MachineLima)
	}
	kind, err := f.kindOf(address)
	if err == nil {
		err = f.checkVacant(spec.Name)
	}
	if err != nil {
		return nil, err
	}
	checked, err := kind.Check(ctx, spec)
	if err != nil {
		return nil, Translate(err)
	}
	spec.Size, spec.Address, spec.Pin = checked.Size, checked.Address, checked.Pin

	f.adding.Lock()
	defer f.adding.Unlock()
	if err := f.checkVacant(spec.Name); err != nil {
		return nil, err
	}
	_ = os.RemoveAll(filepath.Join(f.dir, spec.Name))
	m, err := f.build(record{Spec: spec})
	if err == nil {
		err = f.write(record{Spec: spec})
	}
	if err != nil {
		return nil, err
	}
	f.join(m)
	f.hooks.Joined(m)
	return m, nil
}

func (f *Fleet) checkVacant(name string) error {
	if _, err := f.Named(name); err == nil {
		return api.Errorf(api.CodeNameTaken, "there is a machine named %s already", name).
			Hintf("Start it with `draftbox machine start %[1]s`. To change its address, first run `draftbox machine rm %[1]s`.", name)
	}
	if len(f.where(func(m *Machine) bool { return m.Added() && !m.IsMember() })) >= maxAdded {
		return api.Errorf(api.CodeTooLarge, "%d machines have been added already", maxAdded).Hintf("Remove one with `draftbox machine rm`.")
	}
	return nil
}

// drop takes an added machine out of its fleet for good.
func (m *Machine) drop() (err error) {
	f := m.fleet
	if m.IsMember() {
		err = m.member.pool.drop(m)
	} else {
		err = f.erase(m.Name)
	}
	if err != nil {
		return err
	}
	f.mu.Lock()
	delete(f.byName, m.Name)
	f.mu.Unlock()
	m.change(func() {
		m.closed = true
		close(m.removed)
	})
	return nil
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random)
	return hex.EncodeToString(random)
}
