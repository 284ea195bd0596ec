package sandbox

import (
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// checkSpace refuses files that cannot fit, before copying them fills the
// user's disk. A sparse file, or a guest that lies, can have any size.
func (s *Service) checkSpace(changes []draft.Change) error {
	free, err := freeBytes(s.Home.State)
	if err != nil {
		return nil //nolint:nilerr // The writes will tell.
	}
	left := free
	for _, c := range changes {
		if left -= c.After.Size; left < 0 {
			return api.Errorf(api.CodeTooLarge, "nothing was applied: Draftbox's folder has no room for a copy of %q", c.Path).
				Hintf("It has %s free. Free more, or choose the other paths by name.", wire.Size(free))
		}
	}
	return nil
}
