package draft

import (
	"context"
	"crypto/sha256"
	"io"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Behind lists what the host, which is now as given, has changed since b.
// Deletions come first, innermost first, and then the rest, parents first.
func (b *MountBase) Behind(stack, now Stack) []tree.Entry {
	o := b.origin(stack)
	var gone, made []tree.Entry
	var visit func(dir string, had, has bool)
	visit = func(dir string, had, has bool) {
		var names []string
		if had {
			names = o.names(dir)
		}
		if has {
			for _, e := range now.Children(dir) {
				_, name := tree.Split(e.Path)
				names = append(names, name)
			}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			path := tree.Join(dir, name)
			var was tree.Entry
			if had {
				was = o.entry(path)
			}
			is := now.Lookup(path)
			switch {
			case is.Kind == 0 && was.Kind != 0:
				gone = append(gone, tree.Entry{Path: path, Kind: tree.Deleted})
			case is.Kind != was.Kind, is.Kind == tree.File && !untouched(was, is), is.Kind != tree.File && !sameLooks(was, is):
				made = append(made, is)
			}
			if was.Kind == tree.Dir || is.Kind == tree.Dir {
				visit(path, was.Kind == tree.Dir, is.Kind == tree.Dir)
			}
		}
	}
	visit("", true, true)
	slices.Reverse(gone)
	return append(gone, made...)
}

// Follow brings the host's changes into the mount of a running sandbox, and notes
// them in b. A writable one needs the write-back that has just been done, unless
// it had no writes, and keeps every write that is not back.
func (b *MountBase) Follow(ctx context.Context, to Remote, stack, now Stack, done *WriteBack) error {
	changes, left := b.Behind(stack, now), map[string]bool{}
	if done != nil {
		for _, h := range done.Left {
			left[string(h.Path)] = true
		}
	}
	changes = slices.DeleteFunc(changes, func(e tree.Entry) bool {
		return left[e.Path] || beneathAny(e.Path, left) || b.File != "" && e.Kind != tree.File
	})
	if len(changes) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := machine.Open(ctx, to.Machine, to.Sandbox, wire.PutMount, to.mountRef())
	if err != nil {
		return err
	}
	defer stream.Close()
	// Apart from the reply, which comes early where the guest gives up.
	sending := make(chan []Version, 1)
	go func() { sending <- b.sendChanges(ctx, stream, changes, now, done) }()
	var skipped []int
	err = stream.ReceiveMessage(&skipped)
	cancel()
	sent := <-sending
	if err != nil {
		return machine.Translate(err)
	}
	slices.Sort(skipped)
	for i, v := range sent {
		if _, skip := slices.BinarySearch(skipped, i); skip {
			continue
		}
		path := v.Entry.Path
		if v.Entry.Kind == tree.Deleted {
			v = Version{}
		}
		b.set(stack, path, v)
	}
	return nil
}

// sendChanges returns what it has sent. The reply tells of a failure.
func (b *MountBase) sendChanges(ctx context.Context, stream *wire.Stream, changes []tree.Entry, now Stack, done *WriteBack) (sent []Version) {
	piece := make([]byte, putPiece)
	for _, e := range changes {
		file := reader(nil)
		if e.Kind == tree.File {
			var err error
			if file, err = now.Open(ctx, e); err != nil {
				// It has changed again, which the next look will find.
				continue
			}
		}
		plain := tree.Entry{Path: e.Path, Kind: e.Kind, Perm: e.Perm, Size: e.Size, Target: e.Target}
		err := stream.SendMessage(wire.HostChange{Entry: plain, Over: b.writeAt(done, e.Path)})
		hash := sha256.New()
		for left := e.Size; err == nil && left > 0; left -= putPiece {
			part := piece[:min(left, putPiece)]
			if n, short := io.ReadFull(file, part); short != nil {
				// Without an identity it is sent again.
				clear(part[n:])
				e.Changed = 0
			}
			hash.Write(part)
			err = stream.Send(wire.Frame{Kind: wire.Data, Payload: part})
		}
		if _ = file.Close(); err != nil {
			return sent
		}
		if sent = append(sent, Version{Entry: e}); e.Kind == tree.File {
			sent[len(sent)-1].Hash = hash.Sum(nil)
		}
	}
	_ = stream.Send(wire.Frame{Kind: wire.End})
	return sent
}

// writeAt is what [wire.HostChange.Over] takes. It is nil where a sandbox cannot write.
func (b *MountBase) writeAt(done *WriteBack, path string) *tree.Entry {
	switch {
	case !b.Writable || gitrepo.IsGitPath(path) || done != nil && done.diff.isGit(path):
		return nil
	case done != nil && done.diff.written[path] != nil && !done.diff.written[path].implied:
		return &done.diff.written[path].Entry
	}
	return new(tree.Entry)
}

func (r Remote) mountRef() wire.MountRef { return wire.MountRef{Sandbox: r.Sandbox, Mount: r.Mount} }
