//go:build linux

package bwrap

import (
	"os"

	"github.com/draftbox-dev/draftbox/guest/layer"
)

// frozenOverlay lays a draft on the layers of its base. Those belong to the
// sandbox's user and hold nothing hidden, so its mask has only mount points.
func (b *builder) frozenOverlay(s step) (*os.File, error) {
	stack, err := layer.OpenAll(s.layers)
	if err != nil {
		return nil, err
	}
	defer layer.CloseAll(stack)
	mask := &layer.Mask{User: b.host.User}
	defer mask.Close()
	if mask.Dir, err = b.freshDir(b.Dir.Mask(s.name)); err != nil {
		return nil, err
	}
	lowers := stack
	if len(b.mountedIn(s)) > 0 {
		lowers = append([]*os.File{mask.Dir}, stack...)
		if mask.Source, err = layer.Merged(s.layers); err == nil {
			err = b.addMountPoints(mask, s)
		}
		if err != nil {
			return nil, err
		}
	}
	mount, err := b.withUpper(s, modeOf(stack[0])&0o777, lowers...)
	b.views = append(b.views, view{mount: mount, frozen: true})
	return mount, err
}
