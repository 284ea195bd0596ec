//go:build linux

package supervisor

import (
	"context"

	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) describeImage(_ context.Context, q wire.ImageQuery) (image wire.Image, _ error) {
	found := hostimage.Find(hostimage.Request{Home: g.account.Home, Project: q.Project, Env: q.HostEnv})
	image.Toolchains, image.Caches = found.Additions()
	return image, nil
}
