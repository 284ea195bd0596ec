//go:build linux

package pid1

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxLooked bounds the descriptors that are looked at to find a socket's owner.
const maxLooked = 1024

// Network returns the sandbox's network namespace.
func (c *Client) Network() (*os.File, error) {
	a, err := c.call(request{Network: &struct{}{}}, nil)
	if err != nil {
		return nil, err
	}
	if len(a.fds) != 1 {
		closeAll(a.fds)
		return nil, errNoDescriptors
	}
	return os.NewFile(uintptr(a.fds[0]), "network"), nil
}

// SocketOwner returns the run that has a socket open, or 0 if that is not soon found.
func (c *Client) SocketOwner(inode uint32) int {
	a, _ := c.call(request{Socket: &inode}, nil)
	return a.Owner
}

func openNetwork() ([]int, error) {
	fd, err := unix.Open("/proc/self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return []int{fd}, nil
}

func socketOwner(inode uint32) int {
	want := "socket:[" + strconv.FormatUint(uint64(inode), 10) + "]"
	pids, looked := processes(AllRuns), 0
	// The newest process is the likeliest.
	for i := len(pids) - 1; i >= 0; i-- {
		dir := "/proc/" + strconv.Itoa(pids[i]) + "/fd/"
		for _, fd := range listDir(dir) {
			if link, _ := os.Readlink(dir + fd); link == want {
				return runOf(pids[i])
			}
			if looked++; looked == maxLooked {
				return 0
			}
		}
	}
	return 0
}
