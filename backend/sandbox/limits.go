package sandbox

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const warnUnenforced = "limits_unenforced"

// defaultLimits stop a runaway, and get in no build's way.
func defaultLimits(machine wire.Hello) profile.Limits {
	l := profile.Limits{CPU: float64(machine.CPUs), Memory: machine.Memory / 4 * 3 &^ (1<<20 - 1), Pids: 4096, Disk: 20 << 30}
	// A sandbox with a pod to itself has all of it.
	if sole := machine.Sole.CPU; sole > 0 && sole <= math.MaxInt32 {
		l.CPU = sole
	}
	if machine.Sole.Memory > 0 {
		l.Memory = machine.Sole.Memory
	}
	return l
}

func choose[T float64 | int64 | int](asked, capped, fallback T) T {
	return cmp.Or(asked, min(cmp.Or(capped, fallback), fallback))
}

// decideLimits refuses a limit that was asked for and cannot be enforced, and
// warns of a default one.
func decideLimits(r *record, p profile.Profile, machine wire.Hello) error {
	defaults := defaultLimits(machine)
	r.Limits = api.Limits{
		CPU: choose(p.CPU, p.Cap.CPU, defaults.CPU), MemoryBytes: choose(p.Memory, p.Cap.Memory, defaults.Memory),
		Pids: choose(p.Pids, p.Cap.Pids, defaults.Pids), DiskBytes: choose(p.Disk, p.Cap.Disk, defaults.Disk),
		TimeoutSeconds: p.Timeout.Seconds(), LifetimeSeconds: p.Lifetime.Seconds(),
	}
	if err := refuseUnenforced(p, machine); err != nil {
		return err
	}
	var unenforced []string
	for controller, lift := range map[string]func(){
		"cpu": func() { r.Limits.CPU = 0 }, "memory": func() { r.Limits.MemoryBytes = 0 }, "pids": func() { r.Limits.Pids = 0 },
	} {
		if _, missing := machine.Unenforced[controller]; missing {
			lift()
			unenforced = append(unenforced, controller)
		}
	}
	slices.Sort(unenforced)
	if len(unenforced) > 0 {
		r.addWarning(warnUnenforced, machine.UnenforcedHint, "this machine cannot enforce the default limits on %s", strings.Join(unenforced, ", "))
	}
	return nil
}

// checkCeiling holds an agent to its token's profile. Where that leaves a limit
// to the machine, the machine's default is the ceiling.
func (s *Service) checkCeiling(caller auth.Caller, p profile.Profile, defaults profile.Limits) error {
	ceiling, err := s.profiles.Named(caller.Ceiling)
	if err != nil {
		return err
	}
	ceiling.CPU, p.CPU = cmp.Or(ceiling.CPU, defaults.CPU), choose(p.CPU, p.Cap.CPU, defaults.CPU)
	ceiling.Memory, p.Memory = cmp.Or(ceiling.Memory, defaults.Memory), choose(p.Memory, p.Cap.Memory, defaults.Memory)
	ceiling.Pids, p.Pids = cmp.Or(ceiling.Pids, defaults.Pids), choose(p.Pids, p.Cap.Pids, defaults.Pids)
	ceiling.Disk, p.Disk = cmp.Or(ceiling.Disk, defaults.Disk), choose(p.Disk, p.Cap.Disk, defaults.Disk)
	return p.Within(ceiling)
}

func refuseUnenforced(p profile.Profile, machine wire.Hello) error {
	for _, limit := range []struct {
		controller string
		asked      bool
	}{{"cpu", p.CPU+p.Cap.CPU > 0}, {"memory", p.Memory+p.Cap.Memory > 0}, {"pids", p.Pids+p.Cap.Pids > 0}} {
		if why, missing := machine.Unenforced[limit.controller]; missing && limit.asked {
			return api.Errorf("limit_unenforceable", "this machine cannot enforce the %s limit: %s", limit.controller, why).Hintf("%s", machine.UnenforcedHint)
		}
	}
	return nil
}

func wireLimits(l api.Limits) wire.Limits {
	return wire.Limits{CPU: l.CPU, Memory: l.MemoryBytes, Pids: l.Pids, Disk: l.DiskBytes}
}

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }
