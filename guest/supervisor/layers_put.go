//go:build linux

package supervisor

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/layerstore"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func errNoRoom(need, free int64) error {
	return wire.Errorf("disk_full", "the frozen base needs %s, and the machine's disk has %s to spare", wire.Size(need), wire.Size(max(free-freeFloor, 0))).
		Hintf("Free some space, as with `draftbox gc`, hide what the sandbox can do without, or use --base live, which copies nothing.")
}

// checkRoom refuses a layer that would leave the sandboxes no space.
func (g *guest) checkRoom(bytes int64, entries int) error {
	// A file system that counts no inodes has none left, by its own account.
	if free := freeSpace(g.dir); free.bytes-bytes < freeFloor && bytes > diskSlack || free.inodes > 0 && free.inodes < int64(entries) {
		return errNoRoom(bytes, free.bytes)
	}
	return nil
}

func (g *guest) putLayer(_ context.Context, request wire.NewLayer, stream *wire.Stream) error {
	if err := checkID(request.ID); err != nil {
		return err
	}
	w, err := g.layers.Create(request.ID, request.Perm)
	if err == nil {
		defer w.Close()
		err = g.receiveLayer(w, request, stream)
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return errNoRoom(request.Bytes, freeSpace(g.dir).bytes)
	}
	return err
}

func (g *guest) receiveLayer(w *layerstore.Writer, request wire.NewLayer, stream *wire.Stream) error {
	clones := request.Source != "" && w.CloneFrom(request.Source, request.Sample)
	need := request.Bytes
	if clones {
		need = int64(request.Entries) * inodeCost
	}
	if err := g.checkRoom(need, request.Entries); err != nil {
		return err
	}
	owner := wire.Owner{UID: uint32(g.account.UID), GID: uint32(g.account.GID)}
	if err := stream.SendMessage(wire.LayerReply{Clones: clones, Owner: &owner}); err != nil {
		return err
	}
	in := intake{Writer: w}
	for {
		var batch wire.Pieces
		if err := stream.ReceiveMessage(&batch); err != nil {
			return err
		}
		data, err := stream.Receive()
		if err == nil {
			err = in.add(batch.Pieces, data.Payload)
		}
		if err == nil && batch.Last {
			if err = fault.At("layer.commit"); err == nil {
				err = w.Commit()
			}
		}
		switch {
		case err != nil:
			return err
		case batch.Last:
			g.syncSoon(request.ID)
			return stream.SendMessage(wire.LayerReply{})
		case batch.Report:
			reply := wire.LayerReply{Uncloned: in.uncloned}
			if batch.Look != nil && checkID(batch.Look.Layer) == nil {
				reply.Stamps = w.Stamps(*batch.Look)
			}
			if err := stream.SendMessage(reply); err != nil {
				return err
			}
			in.clones, in.uncloned = 0, nil
		}
		// The estimate may have been low, and others write too.
		if in.unchecked += len(data.Payload); in.unchecked > 16<<20 {
			if in.unchecked = 0; freeSpace(g.dir).bytes < freeFloor {
				return unix.ENOSPC
			}
		}
	}
}

// intake is a layer on its way in.
type intake struct {
	*layerstore.Writer
	// clones counts those since the last report.
	clones   int
	uncloned []int
	// unchecked counts the bytes since the last look at the free space.
	unchecked int
}

func (in *intake) add(pieces []wire.Piece, data []byte) error {
	for _, p := range pieces {
		if p.Length < 0 || p.Length > len(data) {
			return errors.New("a piece of a layer lacks its bytes")
		}
		var err error
		if p.Clone {
			var done bool
			if done, err = in.Clone(p.Entry); !done {
				in.uncloned = append(in.uncloned, in.clones)
			}
			in.clones++
		} else {
			err = in.Add(p, data[:p.Length])
		}
		if err != nil {
			return err
		}
		data = data[p.Length:]
	}
	return nil
}
