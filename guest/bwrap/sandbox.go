//go:build linux

package bwrap

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/guest/cgroup"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/netns"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/seccomp"
	"github.com/draftbox-dev/draftbox/guest/trust"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Host is what all sandboxes of a guest share.
type Host struct {
	User    layer.User
	IDMaps  layer.IDMaps
	Cgroups cgroup.Tree
	// Self is a sealed copy of this program, to run as PID 1.
	Self *os.File
	// RunsDieFirst and BoundsTasks are as in [pid1.Setup].
	RunsDieFirst, BoundsTasks bool

	lastIndex atomic.Pointer[rootsIndex]
}

// Sandbox is a running bwrap with its PID 1.
type Sandbox struct {
	*pid1.Client
	Cgroup *cgroup.Group
	Net    *netns.Net
	// Notes name what the sandbox has to do without.
	Notes []wire.Error
	Trust trust.Settings
	// Tools is nil unless the spec has any.
	Tools *net.UnixListener

	process *os.Process
	exited  chan struct{}

	mu    sync.Mutex
	views []view
	// jobs run on the sandbox's own thread. It is nil once the sandbox is closed.
	jobs chan func()

	secrets secretsDir
}

// Start returns once the sandbox is ready for runs. If it fails, only files
// in c.Dir are left.
func (h *Host) Start(c Config) (_ *Sandbox, err error) {
	program, err := find(c)
	if err != nil {
		return nil, err
	}
	filter, err := seccomp.Compile(c.Spec.Seccomp, c.Spec.SeccompJSON, !c.Spec.Gate.IsZero())
	if err != nil {
		return nil, wire.Errorf("invalid_profile", "seccomp: %v", err).Hintf("Mend the file that the profile's `seccomp` names.")
	}
	if c.playsRoot() {
		filter = seccomp.WithIdleChown(filter)
	}
	owner := -1
	if h.User.Borrowed {
		owner = h.User.UID
	}
	limits := c.Spec.Limits
	s := &Sandbox{exited: make(chan struct{})}
	if s.Cgroup, err = h.Cgroups.Create(c.Spec.ID, cgroup.Limits{CPU: limits.CPU, Memory: limits.Memory, Pids: limits.Pids}, owner); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	v2 := h.Cgroups.Version == 2
	args := arguments(c, v2, maskedProc())
	err = s.launch(h, c, program, args, stderrEnd)
	_ = stderrEnd.Close()
	if err != nil {
		return nil, err
	}

	entries, err := s.Cgroup.Entries()
	if err != nil {
		return nil, err
	}
	err = s.Setup(pid1.Setup{
		Filter: filter, CgroupV2: v2, MaxFileSize: limits.Disk, Gate: c.Spec.Gate, Root: c.DraftPath(), PlainChmod: c.playsRoot(),
		RunsDieFirst: h.RunsDieFirst, BoundsTasks: h.BoundsTasks,
	}, entries)
	for _, entry := range entries {
		_ = entry.Close()
	}
	if errors.Is(err, pid1.ErrGone) {
		_ = stderr.SetReadDeadline(time.Now().Add(time.Second))
		said, _ := io.ReadAll(io.LimitReader(stderr, 4096))
		err = explainExit(program, args, string(said))
	}
	if err == nil {
		err = s.openNetwork(c.Spec.Network)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// launch builds the root and forks bwrap on a thread that lives as long as
// bwrap does. --die-with-parent follows that thread, and the mounts end with it.
func (s *Sandbox) launch(h *Host, c Config, program string, args []string, stderr *os.File) error {
	client, control, err := pid1.NewClient()
	if err != nil {
		return err
	}
	defer control.Close()
	s.Client = client
	attr := &os.ProcAttr{
		// One huge page would double what PID 1 holds.
		Dir: "/", Env: []string{"GOMAXPROCS=2", "GODEBUG=disablethp=1"},
		Files: []*os.File{stderr, stderr, stderr, control, h.Self},
		Sys:   &syscall.SysProcAttr{},
	}
	if h.User.Borrowed {
		attr.Sys.Credential = &syscall.Credential{Uid: uint32(h.User.UID), Gid: uint32(h.User.GID)}
	}
	group, err := s.Cgroup.InitDir()
	if err != nil {
		return err
	}
	if group != nil {
		defer group.Close()
		attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = true, layer.FD(group)
	}
	b := &builder{Config: c, host: h, steps: planImage(c, plan(c))}
	if b.mountPoints, err = listMountPoints(); err != nil {
		return err
	}

	started := make(chan error)
	jobs := make(chan func())
	s.jobs = jobs
	go func() {
		// Never unlocked: the thread is in another namespace and must not be reused.
		runtime.LockOSThread()
		defer close(s.exited)
		err := b.build()
		s.secrets, s.Tools = b.secrets, b.tools
		s.views, s.Notes, s.Trust = b.views, b.notes, b.trust
		if err == nil {
			if s.process, err = os.StartProcess(program, args, attr); err != nil {
				err = wire.Errorf("bwrap_failed", "cannot run bubblewrap: %v", err).Hintf(installHint)
			}
		}
		started <- err
		if err == nil {
			for job := range jobs {
				job()
			}
			_, _ = s.process.Wait()
		}
	}()
	return <-started
}

// Close ends every process, and releases the mounts and the cgroup. It can be
// repeated.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Client != nil {
		s.Client.Close()
	}
	if s.Net != nil {
		s.Net.Close()
	}
	if s.Tools != nil {
		_ = s.Tools.Close()
	}
	if s.jobs != nil {
		close(s.jobs)
		s.jobs = nil
	}
	if s.process != nil {
		kill := time.AfterFunc(2*time.Second, func() { _ = s.process.Kill() })
		<-s.exited
		kill.Stop()
	}
	for _, v := range s.views {
		v.close()
	}
	s.views = nil
	s.secrets.close()
	_ = s.Cgroup.Destroy()
}
