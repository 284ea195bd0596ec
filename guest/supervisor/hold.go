//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// holdPoll is shorter than the life of any guest, which is [idleExit] at least.
const holdPoll = time.Second

// Hold is the first process of a pod, in which guests come and go in dir. It returns after SIGTERM,
// once the guest has stopped its sandboxes and the drafts are synced. With an idle time above 0 it
// also returns when there has been no guest for that long, and so no manager and no running sandbox.
func Hold(dir string, idle time.Duration, log io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGTERM, unix.SIGINT)
	defer stop()
	if os.Getpid() == 1 {
		if err := cgroup.Delegate(); err != nil {
			fmt.Fprintln(log, "sandboxes get no cgroups of their own:", err)
		}
	}
	held, lock, err := takeFolder(dir)
	if err != nil {
		return fmt.Errorf("cannot keep drafts in %s: %w\nGive the pod a volume that user %d can write, with fsGroup or mode 777", dir, err, os.Geteuid())
	}
	defer held.Close()
	defer lock.Close()
	go reapOrphans()
	fmt.Fprintln(log, "holding", dir)

	if awaitIdle(ctx, lock, idle) {
		fmt.Fprintln(log, "leaving after", idle, "with no manager and no running sandbox")
	} else {
		fmt.Fprintln(log, "told to stop")
		// In case the guest needs more than the grace period.
		go func() { _ = unix.Syncfs(layer.FD(held)) }()
		endGuest(lock)
	}
	return os.NewSyscallError("sync the drafts", unix.Syncfs(layer.FD(held)))
}

// takeFolder makes the guest's folder, enters it and marks it as a pod's for as long as held is open.
func takeFolder(dir string) (held, lock *os.File, err error) {
	if err = enter(dir); err != nil {
		return nil, nil, err
	}
	// Under fsGroup it would hand another group and the setgid bit down to every draft.
	var st unix.Stat_t
	if err = unix.Stat(".", &st); err == nil && int(st.Uid) == os.Geteuid() {
		err = errors.Join(os.Chown(".", -1, os.Getegid()), os.Chmod(".", 0o700))
	}
	if err != nil {
		return nil, nil, err
	}
	if held, err = os.OpenFile(heldFile, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, nil, err
	}
	// Shared, since an old pod may still be on its way out. Unlike flock, it can be seen without being taken.
	if err = unix.FcntlFlock(held.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}); err == nil {
		lock, err = os.OpenFile(lockFile, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, nil, errors.Join(err, held.Close())
	}
	return held, lock, nil
}

// isHeld reports whether [Hold] runs in the folder that the process is in.
func isHeld() bool {
	held, err := os.Open(heldFile)
	if err != nil {
		return false
	}
	defer held.Close()
	other := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(held.Fd(), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK
}

// reapOrphans collects the guests, among others, since each outlives the command that started it.
func reapOrphans() {
	died := make(chan os.Signal, 1)
	signal.Notify(died, unix.SIGCHLD)
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); pid <= 0 && !errors.Is(err, unix.EINTR) {
			<-died
		}
	}
}

// barGuests takes the guest's lock, which fails while one lives.
func barGuests(lock *os.File) bool {
	return unix.Flock(layer.FD(lock), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// awaitIdle returns false when ctx ends first. Otherwise no guest can start any more.
func awaitIdle(ctx context.Context, lock *os.File, idle time.Duration) bool {
	var ticks <-chan time.Time
	if idle > 0 {
		ticks = time.Tick(min(idle, holdPoll))
	}
	for used := time.Now(); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		switch {
		case !barGuests(lock):
			used = time.Now()
		case time.Since(used) >= idle:
			return true
		default:
			_ = unix.Flock(layer.FD(lock), unix.LOCK_UN)
		}
	}
}

// endGuest returns once this pod has no guest. The end of the grace period is its only deadline.
func endGuest(lock *os.File) {
	// Waiting in the kernel gets the lock ahead of a manager that has come to start the next guest.
	barred := make(chan error, 1)
	go func() { barred <- unix.Flock(layer.FD(lock), unix.LOCK_EX) }()
	for told := 0; ; {
		select {
		case <-barred:
			return
		case <-time.After(20 * time.Millisecond):
		}
		switch pid, listens := listener(); {
		case !listens:
			// It is about to listen, or to exit.
		case pid == 0:
			// It is in a newer pod on the same volume.
			return
		case pid != told:
			told = pid
			_ = unix.Kill(pid, unix.SIGTERM)
		}
	}
}

// listener asks the kernel who listens, since a stored pid could be one of an earlier pod.
func listener() (pid int, ok bool) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: wire.SocketName})
	if err != nil {
		return 0, false
	}
	defer conn.Close()
	return peerOf(conn)
}
