package machine

import (
	"context"
	"errors"
	"runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Status describes the machine, without its sandboxes or whether it is the default. It never waits for a start.
func (m *Machine) Status(ctx context.Context) api.Machine {
	status := api.Machine{Kind: m.Name, State: api.MachineRunning, Arch: runtime.GOARCH}
	if m.Managed() {
		status = m.managed.Status(ctx)
	} else if m.IsPool() {
		status = m.pool.status(ctx)
	}
	status.Name, status.Managed = m.Name, m.Managed() || m.IsPool()
	if m.IsMember() {
		status.Pool = m.Head().Name
	} else if m.Added() {
		status.MachineAddress = m.spec.Address
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !m.Managed():
		if g := m.guest; g != nil {
			status.CPUs, status.MemoryBytes = g.CPUs, g.Memory
		}
	case m.job != nil && m.job.state != "":
		status.State = m.job.state
	case m.level == away:
		status.State, status.Problem = api.MachineUnreachable, m.awayProblem()
	case m.failure != nil && status.Problem == nil:
		status.State, status.Problem = api.MachineBroken, ProblemOf(m.failure)
	}
	return status
}

// ProblemOf is an error as the Problem of a status.
func ProblemOf(err error) *api.Warning {
	problem := &api.Warning{Code: string(api.CodeUnavailable), Message: err.Error()}
	if e, ok := errors.AsType[*api.Error](err); ok {
		problem.Code, problem.Hint = string(e.Code), e.Hint
	}
	return problem
}

// Log returns the last lines that the machine's starts have printed.
func (m *Machine) Log() []string {
	switch {
	case m.IsPool():
		return m.pool.log()
	case m.Managed():
		return m.managed.Log()
	}
	return nil
}

// PoolWarnings returns what a member's pool says of all its members.
func (m *Machine) PoolWarnings(ctx context.Context) []api.Warning {
	return m.member.pool.Status(ctx).Warnings
}
