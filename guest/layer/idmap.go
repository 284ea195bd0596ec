//go:build linux

package layer

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// IDMaps makes and keeps the user namespaces that idmapped mounts are made with.
type IDMaps struct {
	// Idle is a command that exits at once. It is run to bring a namespace about.
	Idle []string

	mu   sync.Mutex
	made map[[2]int]*os.File
}

// For returns a mapping under which what the owner of source owns is user's,
// and what user writes is that owner's. It is nil unless user is borrowed.
func (m *IDMaps) For(source *os.File, user User) (*os.File, error) {
	if !user.Borrowed {
		return nil, nil
	}
	st, err := lstat(FD(source), "")
	if err != nil {
		return nil, err
	}
	owner := [2]int{int(st.Uid), int(st.Gid)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if ns := m.made[owner]; ns != nil {
		return ns, nil
	}
	uids, gids := idRanges(owner[0], user.UID), idRanges(owner[1], user.GID)
	ns, err := m.namespace(uids, gids)
	if err != nil {
		// Root in a container may not have every id to map.
		ns, err = m.namespace(uids[:1], gids[:1])
	}
	if err != nil {
		return nil, fmt.Errorf("map the owner of %s: %w", source.Name(), err)
	}
	if m.made == nil {
		m.made = map[[2]int]*os.File{}
	}
	m.made[owner] = ns
	return ns, nil
}

// idRanges maps owner to borrowed, first, and all other ids to themselves. An
// overlay cannot copy up a file whose owner or group is not mapped.
func idRanges(owner, borrowed int) []syscall.SysProcIDMap {
	ranges := []syscall.SysProcIDMap{{ContainerID: owner, HostID: borrowed, Size: 1}}
	start := 0
	for _, end := range []int{min(owner, borrowed), max(owner, borrowed), math.MaxUint32} {
		if end > start {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: start, HostID: start, Size: end - start})
		}
		start = end + 1
	}
	return ranges
}

func (m *IDMaps) namespace(uids, gids []syscall.SysProcIDMap) (*os.File, error) {
	cmd := exec.Command(m.Idle[0], m.Idle[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: uids, GidMappings: gids}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// A process keeps its user namespace until it is waited for.
	defer func() { _ = cmd.Wait() }()
	return os.Open(fmt.Sprintf("/proc/%d/ns/user", cmd.Process.Pid))
}
