//go:build linux

package supervisor

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/logfile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The commands by which the guest runs its own next stages.
const (
	ScopedCommand = "start-in-scope"
	ServeCommand  = "serve"
)

// The descriptors that the supervisor inherits from its launcher.
const (
	lockFD  = 3
	readyFD = 4
)

// settings is what the launcher learns outside the supervisor's namespaces.
type settings struct {
	Account bwrap.Account
	User    layer.User
	Cgroups cgroup.Tree
	Pod     *pod
}

// Report writes err, if there is one, for the driver that ran this process.
func Report(w io.Writer, err error) error {
	if err != nil {
		_ = wire.NewStream(writeOnly{w}).Fail(err)
	}
	return err
}

type writeOnly struct{ io.Writer }

func (writeOnly) Read([]byte) (int, error) { return 0, io.EOF }
func (writeOnly) Close() error             { return nil }

// Launch returns once a guest listens in dir. It starts one if need be, and
// leaves the process in that folder.
func Launch(dir string) error {
	if err := enter(dir); err != nil || listening() {
		return err
	}
	if cgroup.NeedsScope() && !isHeld() {
		self, err := os.Executable()
		if scope := cgroup.ScopeCommand("draftbox-" + rand.Text()[:8]); scope != nil && err == nil {
			// If that fails the guest does without, and reports its limits as unenforced.
			if exec.Command(scope[0], append(scope[1:], self, ScopedCommand, ".")...).Run() == nil {
				return nil
			}
		}
	}
	return launch(false)
}

// LaunchInScope is [Launch] within a systemd scope that was made for the guest.
func LaunchInScope(dir string) error {
	if err := enter(dir); err != nil {
		return err
	}
	return launch(true)
}

// enter makes every name relative, since a socket's path may be 107 bytes at most.
func enter(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Chdir(dir)
}

func listening() bool {
	conn, err := net.Dial("unix", wire.SocketName)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func launch(ownScope bool) error {
	lock, err := os.OpenFile(lockFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Whoever holds the lock is either about to listen or about to exit.
	for deadline := time.Now().Add(time.Minute); !barGuests(lock); time.Sleep(5 * time.Millisecond) {
		if listening() {
			return nil
		}
		if time.Now().After(deadline) {
			return errors.New("another guest holds this folder and does not answer")
		}
	}
	pod, err := findPod()
	if err != nil {
		return err
	}
	root := os.Geteuid() == 0
	format, err := loadFormat(root)
	if err != nil {
		return err
	}
	clearCgroups()
	user := layer.User{UID: format.BorrowedID, GID: format.BorrowedID, Borrowed: root}
	return pod.explain(fork(lock, settings{Account: account(), User: user, Pod: pod}, ownScope))
}

// clearCgroups removes the groups that this folder's last guest made.
func clearCgroups() {
	var old cgroup.Tree
	if data, err := os.ReadFile(cgroupsFile); err == nil && json.Unmarshal(data, &old) == nil {
		_ = old.Destroy()
	}
	_ = os.Remove(cgroupsFile)
}

func account() bwrap.Account {
	a := bwrap.Account{Name: cmp.Or(os.Getenv("USER"), "user"), Home: os.Getenv("HOME"), UID: os.Geteuid(), GID: os.Getegid()}
	if u, err := user.Current(); err == nil {
		a.Name, a.Home = u.Username, cmp.Or(a.Home, u.HomeDir)
	}
	if a.Home = filepath.Clean(a.Home); !filepath.IsAbs(a.Home) || a.Home == "/" || a.Home == "/tmp" {
		a.Home = "/home/user"
	}
	return a
}

func fork(lock *os.File, s settings, ownScope bool) error {
	log, err := logfile.Open(logFile)
	if err != nil {
		return err
	}
	defer log.Close()
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()

	cmd := exec.Command("/proc/self/exe", ServeCommand)
	cmd.Args[0], cmd.Stderr, cmd.ExtraFiles = "draftbox-guest", log, []*os.File{lock, readyEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWCGROUP}
	if !s.User.Borrowed {
		// As root of its own user namespace the guest can mount overlays. Each sandbox
		// gets its mount namespace when it starts, and so sees the host's mounts as they then are.
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: s.Account.UID, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: s.Account.GID, Size: 1}}
	}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	_ = readyEnd.Close()
	if err != nil {
		return bwrap.ErrNoNamespaces(err)
	}
	if name := "draftbox-" + strings.ToLower(rand.Text()[:8]); s.Pod == nil {
		s.Cgroups = cgroup.Claim(name, ownScope, os.Getpid(), cmd.Process.Pid)
	} else {
		s.Cgroups = cgroup.ClaimInContainer(name)
		s.Pod.Missing = s.Cgroups.Missing
	}
	if err = writeJSON(cgroupsFile, s.Cgroups); err == nil {
		err = json.NewEncoder(stdin).Encode(s)
	}
	_ = stdin.Close()
	said, _ := io.ReadAll(ready)
	if err == nil && string(said) != "ready" {
		err = fmt.Errorf("the guest did not start: %s", bytes.TrimSpace(said))
	}
	if err != nil {
		_ = s.Cgroups.Destroy()
	}
	return err
}
