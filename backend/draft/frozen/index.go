package frozen

import (
	"errors"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxStamped is the largest git index that is read into memory.
	maxStamped = 256 << 20
	// maxLook keeps the longest paths within one frame.
	maxLook = 2048
)

// sendIndex sends the project's git index, after all else, with the inodes and ctimes
// that its clean files have on the machine. Otherwise git's first look would read them all.
func (t *sender) sendIndex(layer *node) error {
	n := layer.find(t.index)
	if n == nil || n.kind != tree.File {
		return nil
	}
	content := t.readIndex(n)
	if content == nil {
		return t.sendFile(t.index, n)
	}
	stamps := t.repo.Stamps(content, func(path string) tree.Entry {
		if file, _ := t.copyOf(layer, path); file != nil {
			return file.entry(path)
		}
		return tree.Entry{}
	})
	byLayer := map[string][]int{}
	for i, path := range stamps.Paths {
		_, id := t.copyOf(layer, path)
		byLayer[id] = append(byLayer[id], i)
	}
	for id, all := range byLayer {
		for batch := range slices.Chunk(all, maxLook) {
			look := wire.Look{Layer: id}
			for _, i := range batch {
				look.Paths = append(look.Paths, stamps.Paths[i])
			}
			found, err := t.look(look)
			if err != nil {
				return err
			}
			// They go nowhere but back to the guest, so a false one does the host no harm.
			for j, stamp := range found {
				if stamp != (wire.Stamp{}) {
					stamps.Set(batch[j], stamp.Inode, stamp.Changed, t.owner.UID, t.owner.GID)
				}
			}
		}
	}
	return t.sendContent(t.index, n, stamps.Index())
}

// readIndex returns nil if the index must go as it is.
func (t *sender) readIndex(n *node) []byte {
	if t.owner == nil || n.size > maxStamped || freshFor(n.changed) > tick {
		return nil
	}
	time.Sleep(freshFor(n.changed))
	file, err := t.host.open(t.index)
	if err != nil {
		return nil
	}
	defer file.close()
	content := make([]byte, n.size)
	if read, err := file.readAt(content, 0); err != nil || read < len(content) {
		return nil
	}
	if now, err := t.describe(file, t.index, n.name); err != nil || !now.same(n) {
		return nil
	}
	return content
}

// copyOf returns a path of the work tree as it was sent, and the layer that has it.
// It is nil where that is not the host's content.
func (t *sender) copyOf(layer *node, path string) (_ *node, id string) {
	if t.worktree == "" {
		if _, replaced := t.replaced[path]; replaced {
			return nil, ""
		} else if n := layer.find(path); n != nil {
			return n, t.id
		}
	}
	if n := t.held.find(path); n != nil {
		return n, *n.layer
	}
	return nil, ""
}

func (t *sender) look(look wire.Look) ([]wire.Stamp, error) {
	if err := t.flush(wire.Pieces{Report: true, Look: &look}); err != nil {
		return nil, err
	}
	reply, err := t.reply()
	if err == nil && len(reply.Stamps) != len(look.Paths) {
		err = errors.New("the guest did not look at the files that were named")
	}
	return reply.Stamps, err
}
