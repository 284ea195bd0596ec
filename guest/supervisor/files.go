//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// entryCost covers a new entry's inode and last block.
const entryCost = 8 << 10

func (g *guest) handleFiles(h wire.Handlers) {
	wire.StatPath.Handle(h, g.statPath)
	wire.ReadPath.HandleStream(h, g.readPath)
	wire.WritePath.HandleStream(h, g.writePath)
	wire.MakePath.Handle(h, g.makePath)
	wire.WatchPath.HandleStream(h, g.watchPath)
}

// opened is what PID 1 returned for a request.
type opened struct {
	in      *instance
	request pid1.FileRequest
	files   []*os.File
	// close can be repeated. It also happens when the sandbox stops, since an
	// open file would keep the draft mounted.
	close func()
}

func stoppedIfGone(err error) error {
	if errors.Is(err, pid1.ErrGone) {
		return errStopped()
	}
	return err
}

// inDraft makes a path relative if it starts with a name of the draft. It is
// not cleaned, since ".." after a link is the kernel's to resolve.
func inDraft(path, draft string) string {
	names := []string{draft}
	if !tree.Within(draft, wire.Workspace) {
		names = append(names, wire.Workspace)
	}
	for _, name := range names {
		if path == name || strings.HasPrefix(path, name+"/") {
			path = strings.TrimLeft(path[len(name):], "/")
		}
	}
	return cmp.Or(path, ".")
}

// openPath refreshes the draft as a run does, and has PID 1 act.
func (g *guest) openPath(p wire.Place, action pid1.FileAction) (*opened, error) {
	s, err := g.sandbox(p.Sandbox, false)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.running.Load()
	if in == nil {
		return nil, errStopped()
	}
	draft := in.config.DraftPath()
	o := &opened{in: in, request: pid1.FileRequest{
		Action: action, Draft: draft, Path: inDraft(p.Path, draft), DraftOnly: p.DraftOnly,
		Mode: p.Mode, Target: p.Target, Staged: wire.StagingName(),
	}}
	err = in.FollowHost(p.Masks)
	if err == nil && (action == pid1.Stage || action == pid1.Make) {
		err = cmp.Or(in.reserveDisk(entryCost), s.markUnsynced(in))
	}
	endUpload := func() {}
	if err == nil && action == pid1.Stage {
		endUpload, err = s.dir.BeginUpload(o.request.Staged)
	}
	if err == nil {
		o.files, err = in.File(o.request)
	}
	if err != nil {
		endUpload()
		return nil, stoppedIfGone(err)
	}
	closed := make(chan struct{})
	o.close = sync.OnceFunc(func() {
		close(closed)
		if action == pid1.Stage {
			// After a commit the name is gone already.
			_ = unix.Unlinkat(layer.FD(o.files[0]), o.request.Staged, 0)
			endUpload()
		}
		for _, f := range o.files {
			_ = f.Close()
		}
	})
	go func() {
		select {
		case <-in.stopped:
			o.close()
		case <-closed:
		}
	}()
	return o, nil
}

// use calls do with the first descriptor, which cannot be closed meanwhile.
func (o *opened) use(do func(fd int) error) error {
	conn, err := o.files[0].SyscallConn()
	if err != nil || conn.Control(func(fd uintptr) { err = do(int(fd)) }) != nil {
		err = pid1.ErrGone
	}
	return o.explain(err)
}

func (o *opened) explain(err error) error {
	if _, worded := errors.AsType[*wire.Error](err); worded || err == nil {
		return err
	}
	if errors.Is(err, pid1.ErrGone) || errors.Is(err, os.ErrClosed) {
		return errStopped()
	}
	return pid1.FileError(o.request.Path, err)
}

// describe looks at a name in dir, or with no name at dir itself.
func (o *opened) describe(name string) (info wire.PathInfo, _ error) {
	err := o.use(func(dir int) error {
		var st unix.Stat_t
		if err := unix.Fstatat(dir, name, &st, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		info = wire.PathInfo{Name: name, Kind: wire.PathOther, Mode: st.Mode & 0o777, Modified: st.Mtim.Sec}
		switch st.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			info.Kind, info.Size = wire.PathFile, st.Size
		case unix.S_IFDIR:
			info.Kind = wire.PathFolder
		case unix.S_IFLNK:
			var target [unix.PathMax]byte
			n, err := unix.Readlinkat(dir, name, target[:])
			info.Kind, info.Target = wire.PathLink, string(target[:max(n, 0)])
			return err
		}
		return nil
	})
	return info, err
}

func (g *guest) statPath(_ context.Context, p wire.Place) (wire.PathInfo, error) {
	o, err := g.openPath(p, pid1.Inspect)
	if err != nil {
		return wire.PathInfo{}, err
	}
	defer o.close()
	info, err := o.describe("")
	if err != nil || info.Kind != wire.PathFolder {
		return info, err
	}
	names, err := o.files[0].Readdirnames(wire.MaxListed + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return info, o.explain(err)
	}
	slices.Sort(names)
	info.Truncated = len(names) > wire.MaxListed
	for _, name := range names[:min(len(names), wire.MaxListed)] {
		if entry, err := o.describe(name); err == nil {
			info.Entries = append(info.Entries, entry)
		} else if wire.AsError(err).Code != wire.CodeNotFound {
			return info, err
		}
	}
	return info, nil
}

func (g *guest) readPath(_ context.Context, p wire.Place, stream *wire.Stream) error {
	o, err := g.openPath(p, pid1.Read)
	if err != nil {
		return err
	}
	defer o.close()
	info, err := o.describe("")
	if err == nil {
		err = stream.SendMessage(info)
	}
	if err == nil {
		_, err = io.CopyN(dataWriter{stream}, o.files[0], info.Size)
	}
	return o.explain(err)
}

func (g *guest) writePath(_ context.Context, p wire.Place, stream *wire.Stream) error {
	o, err := g.openPath(p, pid1.Stage)
	if err != nil {
		return err
	}
	defer o.close()
	for size := int64(0); ; {
		if err := stream.SendMessage(wire.PathInfo{}); err != nil {
			return err
		}
		f, err := stream.Receive()
		if err != nil {
			return err
		}
		if f.Kind == wire.End {
			break
		}
		// A run's limit on one file, which also holds where the total is not measured.
		size += int64(len(f.Payload))
		if limit := o.in.diskLimit(); limit > 0 && size > limit {
			return noteDiskLimit(limit)
		}
		if err = o.in.reserveDisk(int64(len(f.Payload))); err == nil {
			_, err = o.files[1].Write(f.Payload)
		}
		if err != nil {
			return o.explain(err)
		}
	}
	commit := o.request
	commit.Action = pid1.Commit
	s, err := g.sandbox(p.Sandbox, false)
	if err != nil {
		return err
	}
	// Again, since a sync during a long upload has taken the mark away.
	s.mu.Lock()
	if err = s.markUnsynced(o.in); err == nil {
		err = o.use(func(dir int) error {
			_, err := o.in.File(commit, dir)
			return err
		})
	}
	if s.mu.Unlock(); err != nil {
		return err
	}
	return stream.SendMessage(wire.PathInfo{})
}

func (g *guest) makePath(_ context.Context, p wire.Place) (wire.PathInfo, error) {
	o, err := g.openPath(p, pid1.Make)
	if err == nil {
		o.close()
	}
	return wire.PathInfo{}, err
}
