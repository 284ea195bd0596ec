//go:build linux

package seccomp

import (
	"golang.org/x/sys/unix"
)

// A policy decides on a call by name and arguments, leading to allow or deny.
type policy func(name string, allow, deny *node) *node

// compile puts the walls around a policy and assembles the result.
func (g graph) compile(a arch, decide policy, gated bool) ([]byte, error) {
	closed := nameSet(closedCalls)
	// The extra outcome is for numbers past the table, x32's among them: no wall could know what they do.
	outcomes := make([]*node, len(a.calls)+1)
	outcomes[len(a.calls)] = g.notify()
	for number, name := range a.calls {
		switch {
		case name == "" || closed[name]:
			outcomes[number] = g.notify()
		case name == "clone3":
			// Its flags are in memory, where a filter cannot look. Libraries fall back to clone.
			outcomes[number] = g.fail(unix.ENOSYS)
		case isRename(name), gated && isExec(name):
			// The listener takes any such call that reaches it as allowed, so a denied one must not.
			outcomes[number] = decide(name, g.notify(), g.fail(unix.EPERM))
		default:
			outcomes[number] = decide(name, g.wall(name, g.allow(), g.notify()), g.notify())
		}
	}
	return assemble(g.equal(wordAt(archWord), a.audit, g.dispatch(outcomes), g.notify()))
}

func isExec(name string) bool { return name == "execve" || name == "execveat" }

func isRename(name string) bool {
	return name == "rename" || name == "renameat" || name == "renameat2"
}
