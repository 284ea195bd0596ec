package sandbox

import (
	"context"
	"errors"
	"io"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/image/rootfs"
)

// CommitImage makes an image of a sandbox's, with its writes to the root as one more layer.
func (s *Service) CommitImage(ctx context.Context, caller auth.Caller, ref Ref, request api.CommitImage) (api.Image, error) {
	b, err := s.lockToWork(caller, auth.Administer, ref)
	if err != nil {
		return api.Image{}, err
	}
	defer b.mu.Unlock()
	if err := b.row().usable("commit"); err != nil {
		return api.Image{}, err
	}
	made, err := s.commitRoot(imagesFor(ctx, caller), b, request.Name, image.SourceCommit)
	if err != nil {
		return api.Image{}, err
	}
	return s.shownImage(caller, made), nil
}

// commitRoot needs the box's lock. The sandbox may be running, and keeps its writes.
func (s *Service) commitRoot(ctx context.Context, b *box, name, source string) (image.Image, error) {
	r := b.row()
	if r.Image == nil {
		return image.Image{}, api.Errorf(api.CodeUnsupported, "sandbox %s is on the host image, whose root takes no writes", r.Name).
			Hintf("Make a sandbox with --image, and commit that.")
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	layer, w := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := rootfs.WriteLayer(reading, s.Machine, r.ID, w)
		read <- err
		w.CloseWithError(err)
	}()
	made, err := s.images.Derive(ctx, r.Image.Digest, name, source, layer)
	select {
	case cause := <-read:
		if _, explained := errors.AsType[*api.Error](cause); explained && err != nil {
			err = cause
		}
	default:
		layer.Close()
	}
	return made, err
}
