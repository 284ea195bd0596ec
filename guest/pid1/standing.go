//go:build linux

package pid1

import "golang.org/x/sys/unix"

// standing is what the gate has learnt of a process or its ancestors. It is
// kept in the hard RLIMIT_LOCKS, beside the run's mark, so it is inherited and
// needs no table. That limit can only fall, so a standing can only rise.
type standing struct {
	vetted, ungated bool
	ticket          uint64
}

const (
	// A gated process's limit is this, less twice its ticket, and one less if it is vetted.
	plainLimit   = 1 << 62
	maxTicket    = 1 << 60
	ungatedLimit = 1 << 40
)

func standingOf(pid int) (run int, _ standing) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return 0, standing{}
	}
	run = int(limit.Cur - markBase)
	if limit.Max <= ungatedLimit || limit.Max > plainLimit {
		return run, standing{ungated: limit.Max == ungatedLimit}
	}
	rest := plainLimit - limit.Max
	return run, standing{vetted: rest%2 == 1, ticket: rest / 2}
}

// give marks a process that waits in a call. If that fails, more is asked about.
func (s standing) give(pid, run int) {
	limit := unix.Rlimit{Cur: uint64(markBase + run), Max: plainLimit - 2*min(s.ticket, maxTicket)}
	switch {
	case s == standing{}:
		return
	case s.ungated:
		limit.Max = ungatedLimit
	case s.vetted:
		limit.Max--
	}
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
}
