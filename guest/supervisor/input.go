//go:build linux

package supervisor

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// input queues what is sent to a run, so that a command which does not read
// holds up neither acknowledgements nor signals.
type input struct {
	to  *os.File
	tty bool
	// typed is told of all input that is taken.
	typed func([]byte)
	// fed counts what calls of [wire.FeedRun] hold while they wait for room.
	fed atomic.Int64

	mu      sync.Mutex
	changed *sync.Cond
	queue   []byte
	// pending counts the queue and the piece that is being written.
	pending int
	// received counts the owner's bytes.
	received    int64
	ownerEnded  bool
	eof, closed bool
}

func newInput(to *os.File, tty bool, exited <-chan struct{}) *input {
	in := &input{to: to, tty: tty, closed: to == nil}
	in.changed = sync.NewCond(&in.mu)
	if to != nil {
		go in.feed()
		go func() {
			<-exited
			in.close()
		}()
	}
	return in
}

func (in *input) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed, in.queue = true, nil
	in.changed.Broadcast()
	if !in.tty {
		_ = in.to.Close()
	}
}

func (in *input) feed() {
	defer in.close()
	for {
		in.mu.Lock()
		for len(in.queue) == 0 && !in.eof && !in.closed {
			in.changed.Wait()
		}
		piece := in.queue
		in.queue = nil
		in.mu.Unlock()
		if len(piece) == 0 {
			return
		}
		if _, err := in.to.Write(piece); err != nil {
			return
		}
		in.mu.Lock()
		in.pending -= len(piece)
		in.changed.Broadcast()
		in.mu.Unlock()
	}
}

// viewerInput is the offset of input that does not come from the owner.
const viewerInput = -1

// write queues data, less what the owner has sent before.
func (in *input) write(data []byte, offset int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.pending > wire.InputWindow && !in.closed {
		in.changed.Wait()
	}
	if offset != viewerInput {
		data = data[min(max(in.received-offset, 0), int64(len(data))):]
		in.received += int64(len(data))
	}
	if !in.closed && !in.eof {
		in.queue = append(in.queue, data...)
		in.pending += len(data)
		in.typed(data)
		in.changed.Broadcast()
	}
}

// end closes the input. An owner says so again on each new connection.
func (in *input) end(owner bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.tty {
		in.eof = true
	} else if !in.closed && (!owner || !in.ownerEnded) {
		// A terminal has no end. One Ctrl-D ends the line, and the next the input.
		in.queue = append(in.queue, "\x04\x04"...)
		in.pending += 2
	}
	in.ownerEnded = in.ownerEnded || owner
	in.changed.Broadcast()
}

// consumed waits until the command has taken the owner's input beyond offset.
// It fails once the command takes no more.
func (in *input) consumed(offset int64) (int64, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.received-int64(in.pending) <= offset && !in.closed {
		in.changed.Wait()
	}
	return in.received - int64(in.pending), !in.closed
}

func (in *input) isOpen() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return !in.closed && !in.eof
}
