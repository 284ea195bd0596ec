//go:build linux

package cgroup

import (
	"os"
	"os/exec"
	"strconv"
)

// NeedsScope reports whether the controllers are on v2 and the caller's group cannot be used as it
// is. The launcher should then re-execute under [ScopeCommand] before it calls [Claim].
func NeedsScope() bool { return thisHost().needsScope() }

func (h host) needsScope() bool {
	own := h.locate()
	dir, found := own.dirs[memory]
	return own.version == 2 && found && checkParent(dir) != nil
}

// ScopeCommand returns the words to put before a command so that it runs in a new systemd scope
// that is delegated to it. The first is an absolute path. It returns nil when systemd-run, or the
// manager that it would ask, is not there.
func ScopeCommand(unit string) []string { return scopeCommand(unit, os.Geteuid(), "/run") }

func scopeCommand(unit string, uid int, run string) []string {
	path, err := exec.LookPath("systemd-run")
	if err != nil {
		return nil
	}
	options := []string{"--scope", "--quiet", "--collect", "-p", "Delegate=yes", "--unit", unit, "--"}
	if uid == 0 {
		if !exists(run, "systemd/system") {
			return nil
		}
		return append([]string{path}, options...)
	}
	command := []string{path, "--user"}
	dir := os.Getenv("XDG_RUNTIME_DIR")
	if dir == "" {
		// Without a login, as under cron or su, the manager may run though nothing says where.
		env, err := exec.LookPath("env")
		if err != nil {
			return nil
		}
		dir = run + "/user/" + strconv.Itoa(uid)
		command = append([]string{env, "XDG_RUNTIME_DIR=" + dir}, command...)
	}
	// A user's scope is asked for over the session bus.
	if !exists(dir, "systemd/private") || !exists(dir, "bus") && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return nil
	}
	return append(command, options...)
}
