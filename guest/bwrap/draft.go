//go:build linux

package bwrap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
)

// OpenOverlay returns the overlay at a path of the sandbox, without what is
// mounted within it. What is written through it shows to every process at once.
func (s *Sandbox) OpenOverlay(target string) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs == nil {
		return nil, pid1.ErrGone
	}
	var fd int
	done := make(chan error)
	s.jobs <- func() {
		point, err := layer.Open(unix.AT_FDCWD, rootPath+target, unix.O_PATH|unix.O_DIRECTORY)
		if err == nil {
			fd, err = unix.OpenTree(layer.FD(point), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
			_ = point.Close()
		}
		done <- err
	}
	if err := <-done; err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), target), nil
}
