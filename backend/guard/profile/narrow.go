package profile

import (
	"cmp"
	"time"
)

// amount is the type of any limit.
type amount interface {
	int | int64 | float64 | time.Duration
}

// narrow returns p, which it may change, with the restrictions of by added.
func narrow(p, by Profile) Profile {
	lowerOrCap(&p.CPU, &p.Cap.CPU, by.CPU)
	lowerOrCap(&p.Memory, &p.Cap.Memory, by.Memory)
	lowerOrCap(&p.Disk, &p.Cap.Disk, by.Disk)
	lowerOrCap(&p.Pids, &p.Cap.Pids, by.Pids)
	if p.Timeout == 0 && by.Timeout != 0 {
		p.TimeoutIsCap = true
	}
	lower(&p.Timeout, by.Timeout)
	lower(&p.Lifetime, by.Lifetime)
	if by.Net == NetNone {
		p.Net, p.Allow = NetNone, nil
	}
	// It may be a wall, which the choice of a profile must not shed unseen.
	p.Machine = cmp.Or(p.Machine, by.Machine)
	p.ReadOnly = p.ReadOnly || by.ReadOnly
	p.Serial = p.Serial || by.Serial
	p.Hide = union(p.Hide, by.Hide)
	p.Commands = addCommands(p.Commands, by.rules().restrictions(p.rules()))
	p.Tools = p.Tools.narrow(by.Tools)
	p.Policies = addPolicies(p.Policies, by.Policies)
	return p
}

func lower[T amount](limit *T, to T) {
	if to != 0 && (*limit == 0 || to < *limit) {
		*limit = to
	}
}

// lowerOrCap leaves an unset limit unset, since to may be above the default.
func lowerOrCap[T amount](limit, limitCap *T, to T) {
	if *limit == 0 {
		limit = limitCap
	}
	lower(limit, to)
}

// stricterAsks returns the part of asks that narrows base. Where base denies
// what it does not list, a question about an unlisted command would widen it.
func stricterAsks(base Commands, asks []string) []string {
	if base.Default != "deny" {
		return asks
	}
	var kept []string
	for _, ask := range asks {
		for _, allowed := range base.Allow {
			if ruleCovers(allowed, ask) {
				kept = append(kept, ask)
			} else if ruleCovers(ask, allowed) {
				kept = append(kept, allowed)
			}
		}
	}
	return kept
}
