package client

import (
	"context"
	"io"
	"sync"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const inputPiece = 64 << 10

// input reads a run's stdin ahead, and keeps an owner's until the run has
// taken it, so that it can be sent again on a new connection.
type input struct {
	owner bool

	mu      sync.Mutex
	changed *sync.Cond
	// kept starts at offset start.
	kept  []byte
	start int64
	ended bool
}

func newInput(ctx context.Context, from io.Reader, owner bool) *input {
	in := &input{owner: owner}
	in.changed = sync.NewCond(&in.mu)
	if from != nil {
		go in.fill(ctx, from)
	}
	return in
}

// await returns with the lock held, once ready or ctx says so.
func (in *input) await(ctx context.Context, ready func() bool) {
	defer context.AfterFunc(ctx, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.changed.Broadcast()
	})()
	in.mu.Lock()
	for !ready() && ctx.Err() == nil {
		in.changed.Wait()
	}
}

func (in *input) fill(ctx context.Context, from io.Reader) {
	buf := make([]byte, inputPiece)
	for ended := false; !ended && ctx.Err() == nil; {
		n, err := from.Read(buf)
		ended = err != nil
		in.await(ctx, func() bool { return len(in.kept)+n <= api.InputWindow })
		in.kept, in.ended = append(in.kept, buf[:n]...), ended
		in.changed.Broadcast()
		in.mu.Unlock()
	}
}

// rewind returns the offset from which a new connection sends.
func (in *input) rewind() int64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.start
}

func (in *input) acknowledge(offset int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	n := min(max(offset-in.start, 0), int64(len(in.kept)))
	in.kept, in.start = in.kept[n:], in.start+n
	in.changed.Broadcast()
}

func (in *input) send(ctx context.Context, conn *websocket.Conn, offset int64) {
	var message []byte
	for {
		in.await(ctx, func() bool { return offset < in.start+int64(len(in.kept)) || in.ended })
		// The run may acknowledge what an earlier connection brought. It skips
		// those bytes by count, so any will do in their place.
		if message = append(message[:0], api.ChannelStdin); offset < in.start {
			message = append(message, make([]byte, min(in.start-offset, inputPiece))...)
		} else {
			rest := in.kept[offset-in.start:]
			message = append(message, rest[:min(len(rest), inputPiece)]...)
		}
		in.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if len(message) == 1 {
			if in.owner {
				_ = sendControl(ctx, conn, api.Control{Type: api.ControlEOF})
			}
			return
		}
		if conn.Write(ctx, websocket.MessageBinary, message) != nil {
			return
		}
		if offset += int64(len(message) - 1); !in.owner {
			in.acknowledge(offset)
		}
	}
}
