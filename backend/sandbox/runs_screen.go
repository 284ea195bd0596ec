package sandbox

import (
	"io"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// receive returns the run's next frame.
func (a *Attachment) receive() (wire.Frame, error) {
	if held := a.held; held != nil {
		a.held = nil
		return *held, nil
	}
	if a.stream == nil {
		return wire.Frame{}, io.EOF
	}
	f, err := a.output.Receive()
	return f, machine.Translate(err)
}

// backlog returns the control that opens a screen's stream.
func (a *Attachment) backlog() (*api.Control, error) {
	size := max(a.run.now().OutputBytes, a.options.Offset)
	if a.stream != nil {
		f, err := a.receive()
		if err != nil {
			return nil, err
		}
		if f.Kind == wire.Backlog {
			size = f.Number()
		} else {
			// An older guest sends none, so the caller cannot tell old queries from new.
			a.held = &f
			a.mute.Store(true)
		}
	}
	return &api.Control{Type: api.ControlBacklog, Offset: size}, nil
}

// Reply sends a terminal's answer to a query. Every terminal that watches a run
// answers, and the program must hear one: that of whoever typed last, or else
// the first to speak. An attached run hears its owner's own terminal.
func (a *Attachment) Reply(data []byte) {
	if a.mute.Load() || a.run.owned || !a.run.started.TTY || a.allowed(auth.Work) != nil {
		return
	}
	if speaker := a.run.speaker.Load(); speaker == nil || speaker.mute.Load() {
		a.run.speaker.CompareAndSwap(speaker, a)
	}
	if a.run.speaker.Load() == a {
		a.send(wire.Frame{Kind: wire.Stdin, Payload: data})
	}
}
