package sandbox

import (
	"cmp"
	"context"
	"runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// imageFloor is the free space that images leave, as sandboxes do.
const imageFloor = 256 << 20

func (s *Service) newImageStore() *image.Store {
	return &image.Store{Dir: s.Home.Images(), DB: s.Store, Arch: s.defaultArch, Room: s.roomForImage, Changed: s.imageChanged, InUse: s.sandboxesOn}
}

func (s *Service) defaultArch() string {
	m, err := s.Machine.Default()
	if err != nil {
		return runtime.GOARCH
	}
	return cmp.Or(m.Status(s.ctx).Arch, runtime.GOARCH)
}

func (s *Service) roomForImage(bytes int64) error {
	free, err := freeBytes(s.Home.State)
	if err != nil {
		return err
	}
	if free-bytes < imageFloor {
		return api.Errorf(api.CodeDiskFull, "the image does not fit: the disk has %s free, and %s must stay so", wire.Size(free), wire.Size(imageFloor)).
			Hintf(makeRoom + ", or remove images with `draftbox image rm`.")
	}
	if limits, err := s.diskLimits(); err != nil || limits.CapBytes == 0 {
		return err
	}
	disk, err := s.Disk(s.ctx, auth.Owner)
	if err != nil || disk.Limits.CapBytes == 0 || disk.TotalBytes+bytes <= disk.Limits.CapBytes {
		return err
	}
	return api.Errorf(api.CodeDiskCap, "the image does not fit: Draftbox would hold %s or more, and its cap is %s", wire.Size(disk.TotalBytes+bytes), wire.Size(disk.Limits.CapBytes)).
		Hintf(orRaise)
}

type imageCaller struct{}

// imagesFor makes the events about images tell who asked.
func imagesFor(ctx context.Context, caller auth.Caller) context.Context {
	return context.WithValue(ctx, imageCaller{}, caller)
}

func (s *Service) imageChanged(ctx context.Context, event, detail string) {
	caller, _ := ctx.Value(imageCaller{}).(auth.Caller)
	s.tell(auth.Target{}, api.Event{Type: event, Detail: detail, By: caller.ID, As: caller.Holder})
}

// shownImage names only the sandboxes that caller sees.
func (s *Service) shownImage(caller auth.Caller, i image.Image) api.Image {
	shown := api.Image{
		Name: i.Name, Digest: i.Digest, Platform: "linux/" + i.Arch, Source: i.Source, Bytes: i.Bytes, Layers: len(i.Layers),
		Sandboxes: []string{}, CreatedAt: i.CreatedAt,
	}
	if i.Variant != "" {
		shown.Platform += "/" + i.Variant
	}
	for _, arg := range i.Entrypoint {
		shown.Entrypoint = append(shown.Entrypoint, api.Text(arg))
	}
	for _, arg := range i.Cmd {
		shown.Command = append(shown.Command, api.Text(arg))
	}
	for _, name := range s.sandboxesOn(i.Digest) {
		if _, err := s.find(caller, auth.Look, name); err == nil {
			shown.Sandboxes = append(shown.Sandboxes, name)
		}
	}
	return shown
}
