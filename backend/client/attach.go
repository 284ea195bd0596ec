package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// AttachOptions joins a run to the caller's streams.
type AttachOptions struct {
	// Stdin may be nil. Only an owner's end of input reaches the run.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Owner is for the caller who made the run with Attach set.
	Owner bool
	// Follow waits for the run to end. Without it, only what the log holds is read.
	Follow bool
	// Mask hides keys from the owner too, or shows them to the owner. It may be "".
	Mask api.Masking
	// Controls carries resizes and signals.
	Controls <-chan api.Control
	// OnGap is told of output that the log no longer holds.
	OnGap func(bytes int64)
	// OnUnreachable is called as a wait for the run's machine begins, and reached as the stream is back.
	// With Follow that wait lasts until ctx ends.
	OnUnreachable func(cause error) (reached func())
}

const (
	// reconnectFor is how long a broken stream is retried. The run waits as long.
	reconnectFor = 30 * time.Second
	firstPause   = 10 * time.Millisecond
	// steadyAfter is how long a silent stream must last to count as having worked.
	steadyAfter = time.Second
	ackEvery    = 16 << 10
)

// errBroken marks a failure of the connection, as opposed to a refusal.
type errBroken struct{ error }

// Attach copies a run's output, and returns the run as it then is. It goes on
// where it was if the manager restarts.
func (c *Client) Attach(ctx context.Context, id string, options AttachOptions) (api.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attachment{AttachOptions: options, input: newInput(ctx, options.Stdin, options.Owner)}
	a.Stdout, a.Stderr = cmp.Or(a.Stdout, io.Discard), cmp.Or(a.Stderr, io.Discard)
	var mask string
	if a.Mask != "" {
		mask = "&mask=" + string(a.Mask)
	}
	var reached func()
	for lastGood, pause := time.Now(), firstPause; ; pause = min(2*pause, time.Second) {
		sent := a.input.rewind()
		conn, err := c.dial(ctx, fmt.Sprintf("%s/stream?offset=%d&input_offset=%d&follow=%t&owner=%t&acks=true%s", runPath(id), a.offset, sent, a.Follow, a.Owner, mask))
		if err == nil {
			if reached != nil {
				reached()
				reached = nil
			}
			var run api.Run
			since, offset := time.Now(), a.offset
			if run, err = a.serve(ctx, conn, sent); err == nil {
				return run, nil
			}
			// Whether the manager or the machine broke it, the time to retry counts from here.
			if a.offset > offset || time.Since(since) > steadyAfter {
				lastGood, pause = time.Now(), firstPause
			}
		}
		if broken, ok := errors.AsType[errBroken](err); ok {
			err = unreachable(ctx, broken.error)
		}
		if a.Follow && api.IsCode(err, api.CodeMachineUnreachable) {
			if lastGood = time.Now(); reached == nil && a.OnUnreachable != nil {
				reached = a.OnUnreachable(err)
			}
		} else if !api.IsCode(err, api.CodeUnavailable) || time.Since(lastGood) > reconnectFor {
			return api.Run{}, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return api.Run{}, ctx.Err()
		}
	}
}

func (c *Client) dial(ctx context.Context, path string) (*websocket.Conn, error) {
	conn, response, err := websocket.Dial(ctx, c.base+path, &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header}) //nolint:bodyclose // The library closes it.
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, problem(response)
	} else if err != nil {
		return nil, unreachable(ctx, err)
	}
	conn.SetReadLimit(-1)
	return conn, nil
}

type attachment struct {
	AttachOptions
	input  *input
	offset int64
	buf    []byte
	// size and unsent belong to sendControls.
	size, unsent *api.Control
}

func sendControl(ctx context.Context, conn *websocket.Conn, control api.Control) error {
	data, err := json.Marshal(control)
	if err != nil {
		return err
	}
	return conn.Write(ctx, websocket.MessageText, data)
}

// sendControls keeps for the next connection what this one may have lost: a
// signal that could not be written, and the last size.
func (a *attachment) sendControls(ctx context.Context, conn *websocket.Conn) {
	if a.size != nil && sendControl(ctx, conn, *a.size) != nil {
		return
	}
	for {
		if a.unsent != nil && sendControl(ctx, conn, *a.unsent) != nil {
			return
		}
		a.unsent = nil
		select {
		case control := <-a.Controls:
			if a.unsent = &control; control.Type == api.ControlResize {
				a.size = &control
			}
		case <-ctx.Done():
			return
		}
	}
}

// serve runs one connection.
func (a *attachment) serve(ctx context.Context, conn *websocket.Conn, inputOffset int64) (api.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer conn.CloseNow()
	go a.input.send(ctx, conn, inputOffset)
	var controls sync.WaitGroup
	defer controls.Wait()
	defer cancel()
	controls.Go(func() { a.sendControls(ctx, conn) })

	for acked := a.offset; ; {
		kind, message, err := conn.Reader(ctx)
		if err != nil {
			return api.Run{}, errBroken{err}
		}
		if kind == websocket.MessageBinary {
			err = a.copyOutput(message)
		} else {
			var run *api.Run
			if run, err = a.control(message); run != nil {
				return *run, nil
			}
		}
		if err != nil {
			return api.Run{}, err
		}
		if a.offset-acked >= ackEvery {
			acked = a.offset
			_ = sendControl(ctx, conn, api.Control{Type: api.ControlAck, Offset: acked})
		}
	}
}

func (a *attachment) copyOutput(message io.Reader) error {
	if a.buf == nil {
		a.buf = make([]byte, 256<<10)
	}
	if _, err := io.ReadFull(message, a.buf[:1]); err != nil {
		return errBroken{err}
	}
	to := a.Stdout
	if a.buf[0] == api.ChannelStderr {
		to = a.Stderr
	}
	for {
		n, err := message.Read(a.buf)
		if n > 0 {
			if _, err := to.Write(a.buf[:n]); err != nil {
				return err
			}
			a.offset += int64(n)
		}
		if err == io.EOF { // a wrapped EOF is a broken connection
			return nil
		} else if err != nil {
			return errBroken{err}
		}
	}
}

// control returns the run once the stream has ended.
func (a *attachment) control(message io.Reader) (*api.Run, error) {
	data, err := io.ReadAll(message)
	if err != nil {
		return nil, errBroken{err}
	}
	var control api.Control
	if err := json.Unmarshal(data, &control); err != nil {
		return nil, err
	}
	switch {
	case control.Type == api.ControlGap:
		if a.offset += control.Bytes; a.OnGap != nil {
			a.OnGap(control.Bytes)
		}
	case control.Type == api.ControlInputAck:
		a.input.acknowledge(control.Offset)
	case control.Error != nil:
		return nil, control.Error
	}
	return control.Run, nil
}
