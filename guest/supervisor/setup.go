//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) sealSetup(_ context.Context, built wire.Built) (homeBytes int64, _ error) {
	s, err := g.sandbox(built.Sandbox, false)
	if err = cmp.Or(err, checkIDs(built.Home, cmp.Or(built.Draft, built.Home))); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Load() != nil {
		return 0, errors.New("the writes of a running sandbox cannot be sealed")
	}
	if built.Draft != "" {
		gathered, err := s.dir.GatherDraft(built, g.host.User)
		if err == nil {
			err = g.layers.Seal(built.Draft, gathered)
		}
		if err != nil {
			return 0, err
		}
		g.syncSoon(built.Draft)
	}
	settings := map[string][]byte{}
	for _, f := range hostimage.Find(hostimage.Request{Home: g.account.Home, Project: built.Image.Project, Env: built.Image.HostEnv}).Files {
		if path, ok := strings.CutPrefix(f.Path, g.account.Home+"/"); ok {
			settings[path] = f.Content
		}
	}
	gathered, homeBytes, err := s.dir.GatherHome(settings)
	if err == nil {
		err = g.layers.Seal(built.Home, gathered)
	}
	if err == nil {
		g.syncSoon(built.Home)
	}
	return homeBytes, err
}
