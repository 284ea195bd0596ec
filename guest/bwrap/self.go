//go:build linux

package bwrap

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// CopySelf returns this program in memory that no process can change.
func CopySelf() (*os.File, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate("draftbox-guest", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) {
		fd, err = unix.MemfdCreate("draftbox-guest", flags)
	}
	if err != nil {
		return nil, fmt.Errorf("copy the guest to memory: %w", err)
	}
	memory := os.NewFile(uintptr(fd), "draftbox-guest")
	if _, err = io.Copy(memory, self); err == nil {
		_, err = unix.FcntlInt(memory.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	}
	return memory, err
}
