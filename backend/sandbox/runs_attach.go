package sandbox

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/masked"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// AttachOptions are those of [wire.Attach].
type AttachOptions struct {
	Offset, InputOffset int64
	Follow, Acks, Owner bool
	Screen, Once        bool
	Mask                api.Masking
}

// Attachment is one caller's stream of a run.
type Attachment struct {
	service *Service
	caller  auth.Caller
	run     *liveRun
	options AttachOptions
	box     *box
	// stream is nil where the run's output has gone with its sandbox.
	stream *wire.Stream
	// output reads stream, through a mask if the caller gets one.
	output  masked.Frames
	masked  bool
	release func()
	// begun and held belong to Next. held is a frame that was read ahead.
	begun bool
	held  *wire.Frame
	// mute says that its replies are not to be heard.
	mute atomic.Bool
}

// Attach opens a run's stream, which lasts until ctx ends. The caller closes it.
func (s *Service) Attach(ctx context.Context, caller auth.Caller, id string, o AttachOptions) (*Attachment, error) {
	action := auth.Look
	if o.Owner {
		action, o.Follow = auth.Work, true
	}
	run, err := s.findRun(caller, action, id)
	if err != nil {
		return nil, err
	}
	a := &Attachment{service: s, caller: caller, run: run, options: o, box: s.boxByID(run.ref.Sandbox), release: func() {}}
	if a.masked, err = o.masked(caller, run.now()); err != nil {
		return nil, err
	}
	if o.Owner && a.box != nil {
		leaveBox, leaveRun := a.box.owners.enter(), run.presence.enter()
		a.release = func() { leaveRun(); leaveBox() }
	}
	if err := a.open(ctx); err != nil {
		a.release()
		return nil, err
	}
	return a, nil
}

// open waits out the mending of a live run's machine, which ends in a new session or in the run's end.
func (a *Attachment) open(ctx context.Context) (err error) {
	for s, run, o := a.service, a.run, a.options; ; {
		now := run.now()
		ended := now.State == api.RunEnded
		switch {
		case ended && now.OutputBytes <= o.Offset && (o.Follow || a.box == nil || !uncounted(now)):
			return nil
		case a.box == nil:
			return api.Errorf(api.CodeNotFound, "the output of %s went with its sandbox", now.ID).Hintf("Use `draftbox run --keep` to keep it.")
		case ended:
			if err := s.wake(a.caller, a.box.row()); err != nil {
				return err
			}
		}
		err = a.connect(ctx, ended)
		if ended || !api.IsCode(err, api.CodeMachineOff) {
			return err
		}
		select {
		case <-run.done:
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *Attachment) connect(ctx context.Context, ended bool) (err error) {
	o := a.options
	var masking *masked.Reader
	if a.masked {
		if masking, err = a.mask(ctx, ended || o.Follow); err != nil {
			return err
		}
	}
	a.stream, err = machine.Open(ctx, a.service.Machine, a.run.ref.Sandbox, wire.AttachRun, wire.Attach{
		RunRef: a.run.ref, Offset: o.Offset, InputOffset: o.InputOffset, Follow: o.Follow, Acks: o.Acks, Owner: o.Owner, Screen: o.Screen, Once: o.Once,
	})
	if a.output = a.stream; a.masked {
		masking.From, a.output = a.stream, masking
	}
	return err
}

// Next returns output with its channel, valid until the next call, or a
// control. After the output it returns io.EOF.
func (a *Attachment) Next() (channel byte, data []byte, control *api.Control, _ error) {
	if a.options.Screen && !a.begun {
		a.begun = true
		control, err := a.backlog()
		return 0, nil, control, err
	}
	f, err := a.receive()
	if refusal := a.allowed(auth.Look); refusal != nil {
		err = refusal
	}
	switch {
	case err != nil:
		return 0, nil, nil, err
	case f.Kind == wire.Stdout:
		return api.ChannelStdout, f.Payload, nil, nil
	case f.Kind == wire.Stderr:
		return api.ChannelStderr, f.Payload, nil, nil
	case f.Kind == wire.Gap:
		return 0, nil, &api.Control{Type: api.ControlGap, Bytes: f.Number()}, nil
	case f.Kind == wire.WindowSize:
		rows, cols := f.Window()
		return 0, nil, &api.Control{Type: api.ControlSize, Rows: rows, Cols: cols}, nil
	case f.Kind == wire.InputAck:
		return 0, nil, &api.Control{Type: api.ControlInputAck, Offset: f.Number()}, nil
	}
	return 0, nil, nil, io.EOF
}

// Result returns the run once its output has been read.
func (a *Attachment) Result(ctx context.Context) (api.Run, error) {
	run, err := a.result(ctx)
	return shownRun(a.caller, run), err
}

func (a *Attachment) result(ctx context.Context) (api.Run, error) {
	if !a.options.Follow {
		return a.run.now(), nil
	}
	run, err := a.run.wait(ctx)
	if err != nil || !a.options.Owner {
		return run, err
	}
	return a.service.finish(a.box, run, tracing.From(ctx))
}

func (a *Attachment) send(f wire.Frame) {
	if a.stream != nil {
		// A broken stream is reported by Next.
		_ = a.stream.Send(f)
	}
}

// Input sends data to the run.
func (a *Attachment) Input(data []byte) error {
	err := a.allowed(auth.Work)
	if err == nil {
		a.run.speaker.Store(a)
		a.run.typed.Store(true)
		a.send(wire.Frame{Kind: wire.Stdin, Payload: data})
	}
	return err
}

// Control acts on a message from the caller.
func (a *Attachment) Control(ctx context.Context, c api.Control) error {
	if c.Type == api.ControlAck {
		a.send(wire.Number(wire.Ack, c.Offset))
		return nil
	}
	err := a.allowed(auth.Work)
	switch s := a.service; {
	case err != nil:
	case c.Type == api.ControlEOF:
		a.send(wire.Frame{Kind: wire.StdinEOF})
	case c.Type == api.ControlResize:
		a.run.typed.Store(true)
		_, err = machine.Call(ctx, s.Machine, a.run.ref.Sandbox, wire.ResizeRun, wire.Resize{RunRef: a.run.ref, Rows: c.Rows, Cols: c.Cols})
		err = a.run.unlessGone(err)
	case c.Type == api.ControlSignal:
		err = s.Signal(ctx, a.caller, a.run.ref.Run, c.Signal)
	default:
		err = api.Errorf(api.CodeInvalidRequest, "there is no control %.40q", c.Type).Hintf("Send ack, eof, resize or signal.")
	}
	return err
}

// Close ends the stream. If an owner hung up, its run ends too, as a command
// does with its terminal. The manager's own exit is no hang-up.
func (a *Attachment) Close(hungUp bool) {
	a.mute.Store(true)
	if a.stream != nil {
		_ = a.stream.Close()
	}
	a.release()
	if s := a.service; a.options.Owner && hungUp {
		s.spawn(func() {
			run, err := s.kill(s.ctx, a.run)
			if err == nil {
				_, err = s.finish(a.box, run, nil)
			}
			s.warn("end a run whose owner hung up", err)
		})
	}
}

// awaitOwners gives the owners of ended runs a moment to read the last output.
func (b *box) awaitOwners() {
	for deadline := time.Now().Add(5 * time.Second); b.owners.attached.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// masked decides for a stream. Only the owner's own pipe or terminal gets exact bytes unasked.
func (o AttachOptions) masked(caller auth.Caller, run api.Run) (bool, error) {
	switch {
	case o.Mask == api.MaskOff:
		return false, caller.May(auth.ReadKeys)
	case o.Mask == api.MaskOn || caller.May(auth.ReadKeys) != nil:
		return true, nil
	}
	return !o.Owner && (!o.Follow || run.State == api.RunEnded), nil
}

// mask returns the mask of an attachment's stream.
func (a *Attachment) mask(ctx context.Context, whole bool) (*masked.Reader, error) {
	var before *wire.Stream
	m, err := masked.At(a.options.Offset, whole, func(start int64) (_ masked.Frames, err error) {
		before, err = machine.Open(ctx, a.service.Machine, a.run.ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: a.run.ref, Offset: start})
		return before, err
	})
	if before != nil {
		_ = before.Close()
	}
	return m, err
}

// allowed ends the stream of an agent whose share has ended.
func (a *Attachment) allowed(action auth.Action) error {
	if !a.service.sees(a.caller, a.run.target, a.run.ref.Sandbox) {
		return api.Errorf(api.CodeForbidden, "the run's sandbox is no longer shared with this agent").Hintf("Ask the owner to share it again.")
	}
	return a.caller.May(action)
}
