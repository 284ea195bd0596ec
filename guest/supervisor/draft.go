//go:build linux

package supervisor

import (
	"context"
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// scanBatch entries fit in a frame even at the longest path and target.
const scanBatch = 1024

func (g *guest) scanDraft(ctx context.Context, id string, stream *wire.Stream) error {
	return g.scan(ctx, wire.SnapshotRef{Sandbox: id}, stream)
}

func (g *guest) scan(ctx context.Context, ref wire.SnapshotRef, stream *wire.Stream) error {
	writes, err := g.writes(ref)
	if err != nil {
		return err
	}
	return sendScan(ctx, writes, stream)
}

func sendScan(ctx context.Context, writes writes, stream *wire.Stream) error {
	var batch []tree.Entry
	err := writes.Scan(func(e tree.Entry) error {
		if batch = append(batch, e); len(batch) < scanBatch {
			return ctx.Err()
		}
		defer func() { batch = batch[:0] }()
		return stream.SendMessage(wire.Scan{Entries: batch, More: true})
	})
	if err != nil {
		return err
	}
	return stream.SendMessage(wire.Scan{Entries: batch})
}

func (g *guest) hashFiles(_ context.Context, request wire.Paths) ([][]byte, error) {
	writes, err := g.writes(wire.SnapshotRef{Sandbox: request.Sandbox, Snapshot: request.Snapshot})
	if err != nil {
		return nil, err
	}
	hashes := make([][]byte, len(request.Paths))
	for i, path := range request.Paths {
		hashes[i] = writes.Hash(path)
	}
	return hashes, nil
}

type dataWriter struct{ *wire.Stream }

func (w dataWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		// The manager refuses an empty frame.
		return 0, nil
	}
	return len(p), w.Send(wire.Frame{Kind: wire.Data, Payload: p})
}

func (g *guest) readFile(_ context.Context, ref wire.FileRef, stream *wire.Stream) error {
	writes, err := g.writes(wire.SnapshotRef{Sandbox: ref.Sandbox, Snapshot: ref.Snapshot})
	if err == nil {
		err = writes.Read(ref.Entry, dataWriter{stream})
	}
	if err != nil {
		return err
	}
	return stream.Send(wire.Frame{Kind: wire.End})
}

func (g *guest) dropWrites(_ context.Context, drop wire.Drop) (wire.Nothing, error) {
	s, err := g.sandbox(drop.Sandbox, false)
	if err != nil {
		return wire.Nothing{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	label, err := readLabel(s.dir)
	if err == nil && len(drop.Paths) > 0 {
		// A review from before a sync would take the project's newer edits back out.
		err = g.endReviews(s)
	}
	if err != nil {
		return wire.Nothing{}, err
	}
	in := s.running.Load()
	inUse := in != nil && in.busy()
	if drop.Index != nil && slices.Equal(drop.Index, s.dir.Hash(wire.IndexPath)) {
		drop.Paths = append(drop.Paths, wire.IndexPath)
	}
	edit := func(overlay string, drop wire.Drop) error {
		editor, err := g.editor(s, overlay, drop.Base)
		if err != nil {
			return err
		}
		defer editor.Close()
		editor.InUse = inUse
		return dropWith(editor, drop)
	}
	err = edit(layer.Draft, drop)
	if err == nil && label.GitDir != "" && (slices.Contains(drop.Paths, "") || slices.Contains(drop.Paths, ".git")) {
		err = edit(layer.Git, wire.Drop{Base: drop.Base, Paths: []string{""}})
	}
	if in != nil {
		err = errors.Join(err, in.Refresh(nil))
	}
	return wire.Nothing{}, err
}

func dropWith(editor *layer.Editor, drop wire.Drop) error {
	for _, path := range drop.Paths {
		if err := editor.Forget(path); err != nil {
			return err
		}
	}
	if editor.InUse {
		// A process could write a path between its check and its removal.
		return nil
	}
	// All are judged first, since dropping one name of a file changes the ctime of its others.
	settled := slices.DeleteFunc(drop.Applied, func(e tree.Entry) bool { return !editor.Unchanged(e) })
	for _, e := range settled {
		if err := editor.Settle(e); err != nil {
			return err
		}
	}
	return nil
}
