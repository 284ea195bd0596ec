//go:build linux

package harness

import (
	"net"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// FindGuest returns the process id of the guest, or 0 if none listens.
func (w *World) FindGuest() (pid int) {
	conn, err := paths.Dial(w.t.Context(), filepath.Join(w.Paths().Guest(), wire.SocketName))
	if err != nil {
		return 0
	}
	defer conn.Close()
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}

// Signal reports whether the process was one of [World.Processes], and got the signal.
// It takes a handle before it checks, so that it cannot hit a stranger who was given a dead process's id.
func (w *World) Signal(pid int, signal syscall.Signal) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	_, ours := w.Processes()[pid]
	return ours && process.Signal(signal) == nil
}

// CutLink has the guest of a world [WithFaults] hang up on its manager. It reports whether there was one.
func (w *World) CutLink() bool { return w.Signal(w.FindGuest(), syscall.SIGUSR2) }

// Goroutines returns the stacks of the manager or the guest of a world [WithFaults].
func (w *World) Goroutines(inGuest bool, pid int) (stacks string) {
	w.t.Helper()
	path := filepath.Join(w.Paths().State, "faults", "goroutines")
	if inGuest {
		path = w.faultFile(true, "goroutines")
	}
	defer os.Remove(path)
	if !w.Signal(pid, syscall.SIGUSR1) {
		w.t.Fatalf("process %d is not one of this world's", pid)
	}
	w.Eventually("the list of goroutines", func() bool { stacks = readOrEmpty(path); return stacks != "" })
	return stacks
}
