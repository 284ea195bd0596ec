//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) handleMounts(h wire.Handlers) {
	wire.ScanMount.HandleStream(h, func(ctx context.Context, ref wire.MountRef, stream *wire.Stream) error {
		_, writes, err := g.mountWrites(ref)
		if err != nil {
			return err
		}
		if _, err := os.Lstat(string(writes)); errors.Is(err, fs.ErrNotExist) {
			// An empty list would say that all which went back has been deleted.
			return wire.Errorf(wire.CodeNotFound, "the machine holds no writes of the mount %s", ref.Mount).Hintf("Stop the sandbox, and start it again.")
		}
		return sendScan(ctx, writes, stream)
	})
	wire.HashMount.Handle(h, g.hashMount)
	wire.ReadMount.HandleStream(h, func(_ context.Context, file wire.MountFile, stream *wire.Stream) error {
		_, writes, err := g.mountWrites(file.MountRef)
		if err == nil {
			err = writes.Read(file.Entry, dataWriter{stream})
		}
		if err != nil {
			return err
		}
		return stream.Send(wire.Frame{Kind: wire.End})
	})
	wire.PutMount.HandleStream(h, g.putMount)
	wire.WasCutOff.Handle(h, func(_ context.Context, id string) (bool, error) {
		s, err := g.sandbox(id, false)
		return err == nil && s.cutOff(), err
	})
	wire.ReadFiles.Handle(h, g.readFiles)
}

func (g *guest) mountWrites(ref wire.MountRef) (*sandbox, layer.Writes, error) {
	s, err := g.sandbox(ref.Sandbox, false)
	if err = cmp.Or(err, checkID(ref.Mount)); err != nil {
		return nil, "", err
	}
	return s, layer.Writes(s.dir.Upper(layer.Sent(ref.Mount))), nil
}

// sentFolders returns the layers' folders beneath each mount, and deletes the writes of the retired ones.
func (g *guest) sentFolders(s *sandbox, spec wire.Spec) (folders map[string][]string, _ error) {
	for _, m := range spec.Sent {
		stack, err := g.folders(m.Layers)
		if err = cmp.Or(err, checkID(m.Name)); err != nil {
			return nil, err
		}
		if len(stack) == 0 || m.File != "" && !tree.ValidPath(m.File) {
			return nil, errors.New("a mount has no layers, or an impossible file")
		}
		if folders == nil {
			folders = map[string][]string{}
		}
		folders[m.Name] = stack
	}
	for _, name := range spec.Retired {
		if err := checkID(name); err != nil {
			return nil, err
		}
		s.hashes.Clear()
		for _, dir := range []string{s.dir.Upper(layer.Sent(name)), s.dir.Work(layer.Sent(name)), s.dir.Mask(layer.Sent(name))} {
			trash := g.path(trashDir, rand.Text())
			if err := os.Rename(dir, trash); err == nil {
				g.chores.Go(func() { g.warn("delete a mount's writes", os.RemoveAll(trash)) })
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return folders, nil
}

const (
	// minRemembered is the size from which a file's hash is kept, since each write-back asks for it again.
	minRemembered = 1 << 20
	// settledAfter outlasts a step of the clock that dates files.
	settledAfter = 50 * time.Millisecond
)

type knownHash struct {
	of   tree.Entry
	hash []byte
}

func (g *guest) hashMount(_ context.Context, request wire.MountPaths) ([][]byte, error) {
	s, writes, err := g.mountWrites(request.MountRef)
	if err != nil {
		return nil, err
	}
	hashes := make([][]byte, len(request.Paths))
	// A write through a mapping that is dirty already changes no time.
	quiet := sync.OnceValue(func() bool {
		in := s.running.Load()
		return in == nil || !in.busy()
	})
	for i, path := range request.Paths {
		key, now := request.Mount+"/"+path, writes.Stat(path)
		if known, ok := s.hashes.Load(key); ok && known.(knownHash).of == now {
			hashes[i] = known.(knownHash).hash
			continue
		}
		settled := now.Size >= minRemembered && time.Since(time.Unix(0, now.Changed)) > settledAfter && quiet()
		if hashes[i] = writes.Hash(path); settled && hashes[i] != nil {
			s.hashes.Store(key, knownHash{now, hashes[i]})
		}
	}
	return hashes, nil
}

func (g *guest) putMount(_ context.Context, ref wire.MountRef, stream *wire.Stream) error {
	s, writes, err := g.mountWrites(ref)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.running.Load()
	if in == nil || in.gone() {
		return wire.Errorf(wire.CodeNotRunning, "the sandbox is not running").Hintf("Start it with `draftbox start`.")
	}
	overlay, err := in.OpenSent(ref.Mount)
	if err != nil {
		return err
	}
	defer overlay.Close()
	if err := s.markUnsynced(in); err != nil {
		return err
	}
	to := layer.PutThrough(overlay, g.host.User)
	oneFile := slices.ContainsFunc(in.config.Spec.Sent, func(m wire.SentMount) bool { return m.Name == ref.Mount && m.File != "" })
	var skipped []int
	for i := 0; ; i++ {
		frame, err := stream.Receive()
		var c wire.HostChange
		if err == nil && frame.Kind == wire.End {
			return stream.SendMessage(skipped)
		} else if err == nil {
			err = wire.Unmarshal(frame.Payload, &c)
		}
		if err = cmp.Or(err, c.Entry.Check()); err != nil {
			return err
		}
		content := &putContent{stream: stream, left: c.Entry.Size}
		untouched := func() bool { return c.Over == nil || writes.Holds(c.Entry.Path, *c.Over) && !to.WouldEmpty(c.Entry) }
		switch {
		case !untouched():
			err = errOvertaken
		case oneFile:
			err = to.Rewrite(c.Entry, content)
		default:
			err = to.Put(c.Entry, checkedContent{content, untouched})
		}
		if errors.Is(err, errOvertaken) {
			skipped = append(skipped, i)
			_, err = io.Copy(io.Discard, content)
		}
		if errors.Is(err, unix.ENOSPC) {
			return noteDiskFull()
		} else if err != nil {
			return err
		}
	}
}

var errOvertaken = errors.New("the sandbox has written there meanwhile")

// checkedContent looks once more when a file has arrived, which can take long.
type checkedContent struct {
	*putContent
	untouched func() bool
}

func (c checkedContent) Read(p []byte) (int, error) {
	n, err := c.putContent.Read(p)
	if err == nil && c.left == 0 && len(c.piece) == 0 && !c.untouched() {
		return 0, errOvertaken
	}
	return n, err
}
