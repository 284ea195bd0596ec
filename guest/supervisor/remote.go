//go:build linux

package supervisor

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// relayFile is locked by the relay that took over last.
	relayFile = "relay"
	// leaveWithin is how long a guest has to stop its sandboxes and sync, and then to die.
	leaveWithin = time.Minute
)

// Relay joins in and out to the guest in dir, until either side hangs up.
func Relay(dir string, in io.Reader, out io.Writer) error {
	if err := Launch(dir); err != nil {
		return Report(out, err)
	}
	conn, err := net.Dial("unix", wire.SocketName)
	if err != nil {
		return Report(out, err)
	}
	go func() {
		_, _ = io.Copy(conn, in)
		_ = conn.Close()
	}()
	if _, err := io.Copy(out, conn); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// TakeOver is [Relay], and first ends the relay that took over before. When a link dies in
// silence, that one's session would hold on to runs and transfers until its keep-alives fail.
func TakeOver(dir string, in io.Reader, out io.Writer) error {
	if err := enter(dir); err != nil {
		return Report(out, err)
	}
	file, err := os.OpenFile(relayFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		// On a full disk the manager is needed all the more.
		return Relay(".", in, out)
	}
	defer file.Close()
	// This kind of lock names its holder, and no child inherits it.
	for range 200 {
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		if unix.FcntlFlock(file.Fd(), unix.F_SETLK, &lock) == nil || unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil {
			break
		}
		if lock.Type == unix.F_WRLCK && lock.Pid > 0 {
			_ = unix.Kill(int(lock.Pid), unix.SIGKILL)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return Relay(".", in, out)
}

// Stop returns once no guest runs in dir. It kills one that does not leave.
func Stop(dir string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	lock, err := os.Open(lockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	var guest *os.Process
	for began := time.Now(); !barGuests(lock); time.Sleep(10 * time.Millisecond) {
		switch waited := time.Since(began); {
		case waited > 2*leaveWithin:
			return errors.New("the guest does not end")
		case guest == nil:
			// It may be yet to listen, or on its way out.
			if pid, _ := listener(); pid > 0 {
				// It cannot fail on Linux.
				guest, _ = os.FindProcess(pid)
				_, _ = guest.Signal(unix.SIGTERM), guest.Signal(unix.SIGCONT)
			}
		case waited > leaveWithin:
			_ = guest.Kill()
		}
	}
	clearCgroups()
	return nil
}
