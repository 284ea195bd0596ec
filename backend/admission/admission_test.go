package admission

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// rig is a queue whose callers are named by the first letter of their requests.
type rig struct {
	*testing.T
	Queue
	admitted chan string
	slots    chan *Slot
}

func withRig(t *testing.T, limits Limits, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		test(&rig{T: t, Queue: Queue{Limits: limits}, admitted: make(chan string, 100), slots: make(chan *Slot, 100)})
	})
}

func patient() Limits {
	return Limits{Slots: 1, Turn: time.Hour, SlowTurn: time.Hour, Waiting: 50, WaitingEach: 50}
}

func (r *rig) take(p Priority) *Slot {
	r.Helper()
	slot, err := r.Take(r.Context(), p, "holder")
	if err != nil {
		r.Fatal(err)
	}
	return slot
}

func (r *rig) ask(p Priority, requests string) {
	for request := range strings.FieldsSeq(requests) {
		go func() {
			if slot, err := r.Take(r.Context(), p, request[:1]); err == nil {
				r.admitted <- request
				r.slots <- slot
			}
		}()
		synctest.Wait()
	}
}

// drain releases each slot in turn, and checks the order.
func (r *rig) drain(first *Slot, want string) {
	r.Helper()
	var order []string
	first.Release()
	for synctest.Wait(); len(r.admitted) > 0; synctest.Wait() {
		order = append(order, <-r.admitted)
		(<-r.slots).Release()
	}
	if got := strings.Join(order, " "); got != want || r.Working() != 0 {
		r.Errorf("the order is %q, want %q, and %d are still at work", got, want, r.Working())
	}
}

func TestPrioritiesGoInOrderAndCallersTakeTurns(t *testing.T) {
	withRig(t, patient(), func(r *rig) {
		first := r.take(Script)
		r.ask(Background, "m1")
		r.ask(Agent, "a1 a2 a3 b1 b2")
		r.ask(Script, "s1 s2")
		r.drain(first, "s1 s2 a1 b1 a2 b2 a3 m1")
	})
}

func TestNoPriorityStarves(t *testing.T) {
	withRig(t, patient(), func(r *rig) {
		first := r.take(Script)
		r.ask(Background, "m")
		r.ask(Agent, "a")
		r.ask(Script, strings.Repeat("s ", maxPassed+2))
		r.drain(first, strings.Repeat("s ", maxPassed)+"a m s s")
	})
}

func TestAPersonHasASlotMoreAndGoesFirst(t *testing.T) {
	withRig(t, patient(), func(r *rig) {
		first, began := r.take(Script), time.Now()
		r.ask(Script, "s")
		own := r.take(Interactive)
		r.ask(Interactive, "p")
		if time.Since(began) != 0 || len(r.admitted) != 0 {
			r.Errorf("a person waited %s, and %d more got in", time.Since(began), len(r.admitted))
		}
		own.Release()
		synctest.Wait()
		first.Release()
		r.drain(nil, "p s")
	})
}

func TestLongWorkMakesWayButEverMoreSlowly(t *testing.T) {
	limits := DefaultLimits()
	withRig(t, limits, func(r *rig) {
		var all []*Slot
		fill := func() (waited time.Duration) {
			began := time.Now()
			for range limits.Slots {
				all = append(all, r.take(Agent))
			}
			return time.Since(began)
		}
		for i, want := range []time.Duration{0, limits.Turn, limits.Turn, limits.SlowTurn} {
			if got := fill(); got != want {
				r.Errorf("round %d waited %s, want %s", i, got, want)
			}
		}
		for _, slot := range all {
			slot.Release()
			slot.Release()
		}
		if r.Working() != 0 || fill() != 0 || fill() >= 100*time.Millisecond {
			r.Errorf("it did not recover: %d are at work", r.Working())
		}
	})
}

func TestPastItsLimitsItRefusesAtOnce(t *testing.T) {
	limits := patient()
	limits.Waiting, limits.WaitingEach = 3, 2
	withRig(t, limits, func(r *rig) {
		refusals := 0
		r.Refused = func(Priority) { refusals++ }
		refused := func(caller string) {
			_, err := r.Take(r.Context(), Agent, caller)
			e, _ := errors.AsType[*api.Error](err)
			if !api.IsCode(err, api.CodeOverloaded) || e.Status != http.StatusTooManyRequests || e.Hint == "" || e.GetHeaders().Get("Retry-After") == "" {
				r.Errorf("%s got %+v", caller, e)
			}
		}
		first, began := r.take(Script), time.Now()
		r.ask(Agent, "a1 a2")
		refused("a")
		r.ask(Agent, "b1")
		refused("c")
		r.ask(Script, "s1")
		r.ask(Background, "m1 m2 m3 m4")
		if refusals != 2 || time.Since(began) != 0 {
			r.Errorf("%d were refused, after %s", refusals, time.Since(began))
		}
		r.drain(first, "s1 a1 b1 a2 m1 m2 m3 m4")
	})
}

func TestWhoLeavesGivesUpItsPlace(t *testing.T) {
	withRig(t, patient(), func(r *rig) {
		waits := make(chan time.Duration, 2)
		r.Admitted = func(_ Priority, waited time.Duration) { waits <- waited }
		first := r.take(Script)
		r.ask(Agent, "b1")
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		if _, err := r.Take(ctx, Agent, "a"); !errors.Is(err, context.DeadlineExceeded) || r.Queued(Agent) != 1 {
			r.Errorf("got %v, and %d wait", err, r.Queued(Agent))
		}
		r.drain(first, "b1")
		if one, two := <-waits, <-waits; one != 0 || two != time.Second {
			r.Errorf("the waits were %s and %s", one, two)
		}
	})
}
