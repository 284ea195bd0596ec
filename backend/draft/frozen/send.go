package frozen

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// A batch is small enough for the guest to work on one while the next is read.
	batchBytes  = 256 << 10
	batchPieces = 256
	// minClone is the size below which a clone saves nothing.
	minClone = 4096
	// maxClones is how many go by before the guest is asked which failed.
	maxClones = 4096
)

// sender sends one layer, and corrects its nodes to what was sent.
type sender struct {
	*survey
	ctx      context.Context
	stream   *wire.Stream
	progress *progress
	// replies holds what the guest has said, and is closed once failure is set.
	replies chan wire.LayerReply
	failure error

	// id is the layer's. The machine holds the rest of the work tree in held, which may be nil.
	id   string
	held *node
	// owner is nil if the guest is too old to tell of its files.
	owner *wire.Owner

	pieces []wire.Piece
	data   []byte
	// bytes counts what the layer takes of the disk.
	bytes int64

	clones bool
	// cloning holds the files that the guest has not reported on yet.
	cloning []placed
	// gone lists the files that could not be read after all.
	gone []string
	// withheld names a git config that changed too late to be cleaned.
	withheld string
}

type placed struct {
	path string
	*node
}

// send makes the layer id of a delta.
func (s *survey) send(ctx context.Context, m machine.Router, sandbox, id string, layer, held *node, p *progress) (*sender, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := wire.NewLayer{ID: id, Perm: layer.perm, Source: s.dir}
	request.Entries, request.Bytes = layer.measure()
	p.begin(request.Entries, request.Bytes)
	_ = layer.walk("", func(path string, n *node) error {
		if !s.clonable(path, n) {
			return nil
		}
		request.Sample = n.entry(path)
		return errors.ErrUnsupported
	})
	stream, err := machine.Open(ctx, m, sandbox, wire.PutLayer, request)
	if err != nil {
		return nil, err
	}
	t := &sender{
		survey: s, ctx: ctx, stream: stream, progress: p, replies: make(chan wire.LayerReply), id: id, held: held, data: make([]byte, 0, batchBytes),
	}
	go t.listen(cancel)
	err = t.sendAll(layer)
	cancel()
	for range t.replies {
	}
	_ = stream.Close()
	if _, said := errors.AsType[*wire.Error](t.failure); said && err != nil {
		err = t.failure
	}
	return t, machine.Translate(err)
}

// listen stops the sending as soon as the guest gives up.
func (t *sender) listen(stop context.CancelFunc) {
	defer close(t.replies)
	defer stop()
	for t.ctx.Err() == nil {
		var reply wire.LayerReply
		if t.failure = t.stream.ReceiveMessage(&reply); t.failure != nil {
			return
		}
		t.replies <- reply
	}
}

func (t *sender) reply() (wire.LayerReply, error) {
	reply, ok := <-t.replies
	if !ok {
		return reply, cmp.Or(t.failure, t.ctx.Err())
	}
	return reply, nil
}

func (t *sender) sendAll(layer *node) error {
	ready, err := t.reply()
	if t.clones, t.owner = ready.Clones, ready.Owner; err == nil {
		err = layer.walk("", t.sendNode)
	}
	if err == nil {
		err = t.settleClones()
	}
	if err == nil {
		err = t.sendIndex(layer)
	}
	if err == nil {
		err = t.flush(wire.Pieces{Last: true})
	}
	if err == nil {
		_, err = t.reply()
	}
	return err
}

func (s *survey) clonable(path string, n *node) bool {
	return n.kind == tree.File && n.size >= minClone && s.replaced[path] == nil && freshFor(n.changed) <= 0
}

func (t *sender) sendNode(path string, n *node) error {
	t.progress.files.Add(1)
	switch content, replaced := t.replaced[path]; {
	case replaced:
		return t.sendContent(path, n, content)
	case n.kind != tree.File:
		return t.add(wire.Piece{Entry: plain(path, n)})
	case path == t.index:
		// It comes last.
		return nil
	case !t.clones || !t.clonable(path, n):
		return t.sendFile(path, n)
	}
	t.cloning = append(t.cloning, placed{path, n})
	if err := t.add(wire.Piece{Entry: n.entry(path), Clone: true}); err != nil || len(t.cloning) < maxClones {
		return err
	}
	return t.settleClones()
}

// plain is an entry without what only the manager needs.
func plain(path string, n *node) tree.Entry {
	e := n.entry(path)
	e.Changed, e.Inode = 0, 0
	return e
}

func (t *sender) sendContent(path string, n *node, content []byte) error {
	if err := t.flush(wire.Pieces{}); err != nil {
		return err
	}
	if freshFor(n.changed) > 0 {
		n.changed, n.inode = 0, 0
	}
	p := wire.Piece{Entry: plain(path, n), More: true}
	for ; p.More; p.Continues = true {
		p.Length = min(len(content), batchBytes)
		t.data, content = append(t.data, content[:p.Length]...), content[p.Length:]
		p.More = len(content) > 0
		if err := t.add(p); err != nil {
			return err
		}
		p.Offset += int64(p.Length)
	}
	return nil
}

// settleClones sends the files that the guest could not clone.
func (t *sender) settleClones() error {
	if len(t.cloning) == 0 {
		return nil
	}
	if err := t.flush(wire.Pieces{Report: true}); err != nil {
		return err
	}
	reply, err := t.reply()
	slices.Sort(reply.Uncloned)
	for i, file := range t.cloning {
		if _, failed := slices.BinarySearch(reply.Uncloned, i); failed && err == nil {
			err = t.sendFile(file.path, file.node)
		} else if !file.sparse {
			t.bytes += file.size
			t.progress.bytes.Add(file.size)
		}
	}
	t.cloning = t.cloning[:0]
	return err
}

// add queues a piece, whose bytes are the last of t.data.
func (t *sender) add(p wire.Piece) error {
	t.bytes += int64(p.Length)
	t.progress.bytes.Add(int64(p.Length))
	if t.pieces = append(t.pieces, p); len(t.pieces) < batchPieces && len(t.data) < batchBytes {
		return nil
	}
	return t.flush(wire.Pieces{})
}

func (t *sender) flush(batch wire.Pieces) error {
	batch.Pieces = t.pieces
	err := cmp.Or(t.ctx.Err(), t.stream.SendMessage(batch))
	if err == nil {
		err = t.stream.Send(wire.Frame{Kind: wire.Data, Payload: t.data})
	}
	t.pieces, t.data = t.pieces[:0], t.data[:0]
	return err
}
