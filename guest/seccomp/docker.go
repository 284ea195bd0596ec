//go:build linux

package seccomp

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// startCalls are made by PID 1's forking thread, or by its child before execve. The Go runtime
// makes some while no other goroutine can run, when asking the listener would hang the sandbox.
const startCalls = `
	clone execve exit exit_group read write close pipe2 dup3 fcntl chdir setsid prlimit64
	mmap munmap madvise futex nanosleep sched_yield epoll_pwait
	getpid gettid tgkill rt_sigaction rt_sigprocmask rt_sigreturn`

const (
	maxErrno = 4095
	// maxConditions bounds the work spent on a profile that could never fit in a filter.
	maxConditions = unix.BPF_MAXINSNS
)

// A clause is what a rule says of one call: an outcome for when all its conditions hold.
type clause struct {
	conditions []condition
	allow      bool
	errno      *uint32 // nil for a denial that is reported
}

func compileDocker(a arch, data []byte, gated bool) ([]byte, error) {
	p, err := parseProfile(data)
	if err != nil {
		return nil, err
	}
	allowRest, err := allows(p.DefaultAction)
	if err != nil {
		return nil, fmt.Errorf("defaultAction: %w", err)
	}
	clauses, err := p.clauses(a)
	if err != nil {
		return nil, err
	}
	g := graph{}
	decide := func(name string, allow, deny *node) *node {
		next := deny
		if allowRest {
			next = allow
		}
		// The graph grows from its end, so denials, added last, are tried first.
		for _, c := range clauses[name] {
			if c.allow {
				next = g.all(name, c.conditions, allow, next)
			}
		}
		for _, c := range slices.Backward(clauses[name]) {
			switch {
			case c.allow:
			case c.errno != nil && !isRename(name):
				next = g.all(name, c.conditions, g.fail(unix.Errno(*c.errno)), next)
			default:
				next = g.all(name, c.conditions, deny, next)
			}
		}
		return next
	}
	var lacking []string
	for name := range strings.FieldsSeq(startCalls) {
		if n := decide(name, g.allow(), g.notify()); n.yes == nil && n != g.allow() {
			lacking = append(lacking, name)
		}
	}
	if len(lacking) > 0 {
		return nil, fmt.Errorf("no command can start without %s; allow these calls", strings.Join(lacking, ", "))
	}
	return g.compile(a, decide, gated)
}

// clauses checks every rule, and returns by call name those that apply on this machine.
func (p profile) clauses(a arch) (map[string][]clause, error) {
	kernel, err := runningKernel()
	if err != nil {
		return nil, err
	}
	byName := map[string][]clause{}
	total := 0
	for i, r := range p.Syscalls {
		clauses, err := r.clauses(a, kernel)
		if err != nil {
			return nil, fmt.Errorf("syscalls[%d]: %w", i, err)
		}
		for _, name := range append(r.Names, r.Name) {
			name = strings.ToLower(strings.TrimSpace(name))
			if name == "" || len(clauses) == 0 {
				continue
			}
			if total += len(r.Args); total > maxConditions {
				return nil, fmt.Errorf("it has over %d args conditions, counted for each name; use fewer", maxConditions)
			}
			byName[name] = append(byName[name], clauses...)
		}
	}
	return byName, nil
}

func (r rule) clauses(a arch, kernel version) ([]clause, error) {
	if r.Name == "" && len(r.Names) == 0 {
		return nil, fmt.Errorf("the rule names no call; add %q", "names")
	}
	allow, err := allows(r.Action)
	if err != nil {
		return nil, err
	}
	c := clause{conditions: r.Args, allow: allow}
	if r.ErrnoRet != nil && keyword(r.Action) == "SCMP_ACT_ERRNO" && *r.ErrnoRet != uint32(unix.EPERM) {
		if *r.ErrnoRet > maxErrno {
			return nil, fmt.Errorf("errnoRet is %d; use 0 to %d", *r.ErrnoRet, maxErrno)
		}
		c.errno = r.ErrnoRet
	}
	indexes := map[uint32]bool{}
	for _, arg := range r.Args {
		if err := arg.check(); err != nil {
			return nil, err
		}
		indexes[arg.Index] = true
	}
	if applies, err := r.applies(a, kernel); !applies {
		return nil, err
	}
	if len(indexes) == len(r.Args) {
		return []clause{c}, nil
	}
	// As in Docker, testing one argument twice makes the conditions alternatives.
	alternatives := make([]clause, len(r.Args))
	for i := range r.Args {
		alternatives[i] = clause{r.Args[i : i+1], c.allow, c.errno}
	}
	return alternatives, nil
}

// applies judges includes and excludes for a sandbox, which has no capabilities.
func (r rule) applies(a arch, kernel version) (bool, error) {
	from, err := parseVersion(r.Includes.MinKernel)
	if err != nil {
		return false, fmt.Errorf("includes.minKernel: %w", err)
	}
	until, err := parseVersion(r.Excludes.MinKernel)
	if err != nil {
		return false, fmt.Errorf("excludes.minKernel: %w", err)
	}
	ours := func(name string) bool { return keyword(name) == keyword(a.name) }
	included := len(r.Includes.Caps) == 0 && kernel.atLeast(from) &&
		(len(r.Includes.Arches) == 0 || slices.ContainsFunc(r.Includes.Arches, ours))
	excluded := slices.ContainsFunc(r.Excludes.Arches, ours) || until != version{} && kernel.atLeast(until)
	return included && !excluded, nil
}

func allows(action string) (bool, error) {
	switch keyword(action) {
	case "SCMP_ACT_ALLOW", "SCMP_ACT_LOG":
		return true, nil
	case "SCMP_ACT_ERRNO", "SCMP_ACT_KILL", "SCMP_ACT_KILL_THREAD", "SCMP_ACT_KILL_PROCESS",
		"SCMP_ACT_TRAP", "SCMP_ACT_TRACE", "SCMP_ACT_NOTIFY":
		return false, nil
	}
	return false, fmt.Errorf("%q is not an action; use SCMP_ACT_ALLOW or SCMP_ACT_ERRNO", action)
}

func keyword(s string) string { return strings.ToUpper(strings.TrimSpace(s)) }

// A version is a kernel's major and minor number.
type version [2]uint

func (v version) atLeast(other version) bool { return slices.Compare(v[:], other[:]) >= 0 }

func parseVersion(s string) (version, error) {
	var v version
	if s == "" {
		return v, nil
	}
	if _, err := fmt.Sscanf(s, "%d.%d", &v[0], &v[1]); err != nil {
		return v, fmt.Errorf("%q is not a kernel version such as 5.10", s)
	}
	return v, nil
}

func runningKernel() (version, error) {
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return version{}, fmt.Errorf("read the kernel's version: %w", err)
	}
	return parseVersion(unix.ByteSliceToString(name.Release[:]))
}
