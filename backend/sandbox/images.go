package sandbox

import (
	"context"
	"io"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/image"
)

// Images lists the stored images by name.
func (s *Service) Images(caller auth.Caller) ([]api.Image, error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	stored, err := s.images.List()
	list := []api.Image{}
	for _, one := range stored {
		if seesImage(caller, one) {
			list = append(list, s.shownImage(caller, one))
		}
	}
	return list, err
}

// seesImage keeps for the owner what a setup left, which may be another project's.
func seesImage(caller auth.Caller, i image.Image) bool {
	return caller.Role == api.Owner || i.Source != image.SourceSetup
}

// ImageTransfers lists the pulls, pushes and imports that are under way.
func (s *Service) ImageTransfers(caller auth.Caller) ([]api.ImageTransfer, error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	return s.images.Transfers(), nil
}

// transferImage does an owner's transfer, which ends with the request or the service.
func (s *Service) transferImage(ctx context.Context, caller auth.Caller, transfer func(context.Context) (image.Image, error)) (api.Image, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.Image{}, err
	}
	ctx, cancel := s.untilClosed(imagesFor(ctx, caller))
	defer cancel()
	moved, err := transfer(ctx)
	if err != nil {
		return api.Image{}, err
	}
	return s.shownImage(caller, moved), nil
}

// PullImage gets an image from its registry.
func (s *Service) PullImage(ctx context.Context, caller auth.Caller, request api.PullImage) (api.Image, error) {
	return s.transferImage(ctx, caller, func(ctx context.Context) (image.Image, error) {
		return s.images.Pull(ctx, request.Name, request.Platform)
	})
}

// PushImage sends an image to a registry.
func (s *Service) PushImage(ctx context.Context, caller auth.Caller, request api.PushImage) error {
	pushed, err := s.transferImage(ctx, caller, func(ctx context.Context) (image.Image, error) {
		return s.images.Push(ctx, request.Name, request.To)
	})
	if err == nil {
		s.auditAccess(caller, api.EventImagePushed, pushed.Name+" "+pushed.Digest)
	}
	return err
}

// ImportImage stores an archive as an image. Size is 0 where it is not known.
func (s *Service) ImportImage(ctx context.Context, caller auth.Caller, name string, archive io.Reader, size int64) (api.Image, error) {
	return s.transferImage(ctx, caller, func(ctx context.Context) (image.Image, error) {
		return s.images.Import(ctx, name, archive, size)
	})
}

// ExportImage returns what writes an image as a tar.
func (s *Service) ExportImage(ctx context.Context, caller auth.Caller, name string) (func(io.Writer) error, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	return s.images.Export(ctx, name)
}

// RemoveImage removes a name, and with the last one the image.
func (s *Service) RemoveImage(ctx context.Context, caller auth.Caller, name string) error {
	if err := caller.May(auth.Administer); err != nil {
		return err
	}
	err := s.images.Remove(imagesFor(ctx, caller), name)
	for _, m := range s.Machine.All() {
		if err == nil && m.On() {
			s.warn("delete an image's layers", s.collectRoots(ctx, m))
		}
	}
	return err
}
