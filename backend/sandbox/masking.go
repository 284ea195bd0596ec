package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/masked"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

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
