//go:build linux

package supervisor

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/output"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// An idle run holds a small buffer, and a busy one a large buffer and pipe.
	smallRead = 4 << 10
	largeRead = 256 << 10
	largePipe = 1 << 20
	// lastWords is how long a process that outlives the command can still add
	// to its output, as `tee` does in `cmd > >(tee log)`.
	lastWords = 20 * time.Millisecond
)

// pump copies one of the run's streams into its log, until the command has
// exited and all that it wrote is in.
func (r *run) pump(from *os.File, kind wire.Kind, drained *sync.WaitGroup) {
	if from == nil {
		return
	}
	drained.Add(1)
	go func() {
		defer from.Close()
		open := r.copyToLog(from, kind)
		drained.Done()
		if open {
			// A server left in the background must not die of a closed pipe.
			_ = from.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, from)
		} else if r.tty {
			// Closing the master would hang up on a command that has only closed its own end.
			<-r.exited
		}
	}()
}

func (r *run) stopPumps() {
	for _, f := range []*os.File{r.process.Stdout, r.process.Stderr} {
		_ = f.SetReadDeadline(time.Now().Add(lastWords))
	}
	close(r.exited)
}

// copyToLog reports whether some process still holds the stream open.
func (r *run) copyToLog(from *os.File, kind wire.Kind) (open bool) {
	write, end := r.logWriter(kind)
	defer end()
	buf := make([]byte, smallRead)
	// Once the command has exited, a full pipe is all that can be its own.
	for left := 2 * largePipe; left > 0; {
		r.log.Wait(r.exited)
		n, err := from.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			control(from, func(fd int) { n, err = unix.Read(fd, buf) })
		}
		if n <= 0 {
			return errors.Is(err, unix.EAGAIN)
		}
		write(buf[:n])
		if n == smallRead && len(buf) == smallRead {
			buf = make([]byte, largeRead)
			control(from, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, largePipe) })
		}
		select {
		case <-r.exited:
			left -= n
		default:
		}
	}
	return true
}

// logWriter returns what adds to one of the run's streams, and what ends it.
// Known values are masked first, so that no log and no reader has them.
func (r *run) logWriter(kind wire.Kind) (write func([]byte), end func()) {
	log := func(data []byte) {
		for piece := range slices.Chunk(data, largeRead) {
			if err := r.log.Write(wire.Frame{Kind: kind, Payload: piece}); err != nil {
				cause := causeLogFailed(err)
				// A command that has exited already must not pass for one whose output is whole.
				r.overDisk.Store(cause.note)
				go r.kill(cause)
			}
		}
	}
	if !r.masked {
		return log, func() {}
	}
	mask, secrets := &output.Mask{Eager: r.tty}, &r.in.secrets
	return func(data []byte) { log(mask.Write(secrets.values(), data)) }, func() { log(mask.End(secrets.values())) }
}
