package machine

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func (a *afar) place(on *Machine, need Need) *Seat {
	a.Helper()
	seat, err := on.Place(a.Context(), need)
	a.must(err)
	a.must(a.wake(seat.Machine))
	return seat
}

func (a *afar) has(pool *Machine, members int) {
	a.Helper()
	if got := pool.Status(a.Context()).Members; len(got) != members {
		a.Errorf("its members are %q, want %d", got, members)
	}
}

func TestSandboxesShareMembersAsFarAsTheyFit(t *testing.T) {
	withFleet(t, func(a *afar) {
		pool, seats := a.add("far", aPool), make([]*Seat, 20)
		var all sync.WaitGroup
		for i := range seats {
			all.Go(func() { seats[i] = a.place(pool, Need{CPUs: 0.1}) })
		}
		all.Wait()
		a.has(pool, 3)
		members := pool.Members()
		_, err := members[0].Place(a.Context(), Need{})
		a.fails(err, api.CodeWrongState, "holds 8 of at most 8")
		if a.place(pool, Need{CPUs: 3.6}).Machine != members[2] || a.place(pool, Need{CPUs: 0.1}).Machine == members[2] {
			a.Error("the limits that were asked for do not count")
		}

		a.must(members[0].LetGo(a.Context(), a.halt(), forgetNothing))
		a.has(pool, 4)
		for _, seat := range seats {
			seat.Leave()
			seat.Leave()
		}
		a.must(members[0].Stop(a.Context(), a.halt()))
		if a.place(pool, Need{}).Machine != members[1] {
			a.Error("one that is on was not preferred")
		}
		a.must(members[0].LetGo(a.Context(), a.halt(), forgetNothing))
		a.restart()
		a.has(a.named("far"), 3)
	})
}

func TestAMemberForOneIsReusedOnlyAtItsSize(t *testing.T) {
	withFleet(t, func(a *afar) {
		pool := a.add("far", api.MachineAddress{Kube: &api.KubeAddress{PerPod: 1}})
		first := a.place(pool, Need{CPUs: 2})
		first.Leave()
		if a.place(pool, Need{CPUs: 1}).Machine == first.Machine || a.place(pool, Need{CPUs: 2}).Machine != first.Machine {
			a.Error("a sandbox got other limits than it asked for")
		}
		a.place(pool, Need{CPUs: 2})
		a.has(pool, 3)
	})
}

func TestMembersThatAreGoneOrAwayArePassedOver(t *testing.T) {
	withFleet(t, func(a *afar) {
		pool := a.add("far", aPool)
		gone := a.place(pool, Need{}).Machine
		a.become(gone.Name, api.MachineAbsent)
		a.fails(a.wake(gone), api.CodeWrongState, "is gone, with its drafts: evicted")
		away := a.place(pool, Need{}).Machine
		a.network("down")
		time.Sleep(time.Minute)
		seat, err := pool.Place(a.Context(), Need{})
		if a.must(err); away == gone || seat.Machine == gone || seat.Machine == away {
			a.Errorf("placed on %s and %s, where %s is gone", away.Name, seat.Machine.Name, gone.Name)
		}
		// One that failed to start is tried again, and gets no twin.
		a.fails(a.wake(seat.Machine), api.CodeMachineUnreachable, "no route")
		seat.Leave()
		_, err = pool.Place(a.Context(), Need{})
		a.must(err)
		a.has(pool, 3)
	})
}

func TestAMemberIsGoneOnlyByItsDriversWord(t *testing.T) {
	withFleet(t, func(a *afar) {
		pool := a.add("far", aPool)
		forgotten := a.place(pool, Need{}).Machine.Name
		a.orphans = map[string]Room{"orphan": {Sandboxes: 1}}
		a.must(pool.Collect(a.Context()))
		a.become("far.orphan", api.MachineAbsent)
		a.set(func() { delete(a.states, forgotten) })
		a.restart()
		if a.named(forgotten).Blank(a.Context()) {
			a.Error("the loss of a driver's files was taken for that of the drafts")
		}
		a.must(a.wake(a.named(forgotten)))
		if !a.named("far.orphan").Blank(a.Context()) {
			a.Error("an orphan that is gone would be started for ever")
		}
	})
}

func TestMembersOutlastACrashAtAnyStep(t *testing.T) {
	withFleet(t, func(a *afar) {
		pool := a.add("far", api.MachineAddress{Kube: &api.KubeAddress{PerPod: 1}})
		running, halfDeleted := a.place(pool, Need{}).Machine.Name, a.place(pool, Need{}).Machine.Name
		unmade, err := pool.Place(a.Context(), Need{})
		a.must(err)
		a.become(halfDeleted, api.MachineAbsent)
		a.orphans = map[string]Room{"orphan": {Sandboxes: 1}, running[len("far."):]: {}, "../x": {}}
		a.restart()
		a.must(a.named("far").Collect(a.Context()))
		a.restart()
		a.has(a.named("far"), 4)
		for name, blank := range map[string]bool{running: false, "far.orphan": false, halfDeleted: true, unmade.Machine.Name: true} {
			if m := a.named(name); m.Blank(a.Context()) != blank || m.On() != (name == running) {
				a.Errorf("%s is on %t, and blank is not %t", name, m.On(), blank)
			}
		}

		// A member that cannot be recorded is not made.
		a.must(os.RemoveAll(a.dir))
		a.must(os.WriteFile(a.dir, nil, 0o600))
		_, err = a.named("far").Place(a.Context(), Need{CPUs: 3})
		a.fails(err, api.CodeUnavailable, "cannot be written")
		a.has(a.named("far"), 4)
	})
}
