package draft

import (
	"context"
	"io"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const putPiece = 256 << 10

// Put writes versions to the draft, parents first. One with no Kind deletes its path.
func (r Remote) Put(ctx context.Context, blobs Blobs, versions []Version) error {
	return r.put(ctx, blobs, versions, false)
}

// DeleteAhead deletes from the draft paths that its live base is about to get.
func (r Remote) DeleteAhead(ctx context.Context, deletions []Version) error {
	return r.put(ctx, "", deletions, true)
}

func (r Remote) put(ctx context.Context, blobs Blobs, versions []Version, ahead bool) error {
	if len(versions) == 0 {
		return nil
	}
	stream, err := machine.Open(ctx, r.Machine, r.Sandbox, wire.PutWrites, wire.Put{Sandbox: r.Sandbox, Base: r.Base, Ahead: ahead})
	if err != nil {
		return err
	}
	defer stream.Close()
	// Apart from the reply, which comes early where the guest gives up.
	unread := make(chan error, 1)
	go func() {
		if err := sendVersions(stream, blobs, versions); err != nil {
			unread <- err
			_ = stream.Close()
		}
	}()
	err = stream.ReceiveMessage(new(wire.Nothing))
	if err != nil && len(unread) > 0 {
		return <-unread
	}
	return machine.Translate(err)
}

// sendVersions reports only a failure to read a blob. The reply tells of any other.
func sendVersions(stream *wire.Stream, blobs Blobs, versions []Version) error {
	piece := make([]byte, putPiece)
	for _, v := range versions {
		e := tree.Entry{Path: v.Entry.Path, Kind: v.Entry.Kind, Perm: v.Entry.Perm, Size: v.Entry.Size, Target: v.Entry.Target}
		if e.Kind == 0 {
			e.Kind = tree.Deleted
		}
		sent := stream.SendMessage(e) == nil
		if e.Kind == tree.File {
			file, err := blobs.Open(v.Hash)
			if err != nil {
				return err
			}
			for left := e.Size; err == nil && sent && left > 0; left -= putPiece {
				if _, err = io.ReadFull(file, piece[:min(left, putPiece)]); err == nil {
					sent = stream.Send(wire.Frame{Kind: wire.Data, Payload: piece[:min(left, putPiece)]}) == nil
				}
			}
			if _ = file.Close(); err != nil {
				return err
			}
		}
		if !sent {
			return nil
		}
	}
	_ = stream.Send(wire.Frame{Kind: wire.End})
	return nil
}
