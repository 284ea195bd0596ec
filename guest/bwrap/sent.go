//go:build linux

package bwrap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// planSent lays a mount on its layers. One that is read-only has a folder of writes too, for the host's changes.
func planSent(c Config, m wire.SentMount) []step {
	target := c.Resolve(m.Target)
	steps := []step{{
		action: overlay, target: target, source: "the host's files", layers: c.Sent[m.Name], name: layer.Sent(m.Name),
		readOnly: !m.Writable, sent: true, file: m.File,
	}}
	return append(steps, planProtected(target, m.Protected)...)
}

// sentOverlay returns what is to be attached: the overlay, or its one file.
func (b *builder) sentOverlay(s step) (*os.File, error) {
	mount, err := b.frozenOverlay(s)
	if err != nil {
		return nil, err
	}
	if b.views[len(b.views)-1].sent = s.name; s.file == "" {
		return mount, nil
	}
	if err := b.stage(mount); err != nil {
		return nil, err
	}
	file, err := layer.Open(layer.FD(mount), s.file, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A bind of a read-only mount is read-only.
	return layer.Bind(file, layer.Writable, nil)
}
