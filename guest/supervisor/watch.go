//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxWatches bounds those of one sandbox, and maxWatched the folders of each.
	maxWatches = 16
	maxWatched = 8192
	// maxChanges bounds those of one message, which must fit a guest's frame however long its paths are.
	maxChanges = 128

	watchedEvents = unix.IN_CREATE | unix.IN_MODIFY | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ATTRIB |
		unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK
)

// watcher follows a folder with inotify. PID 1 opens each folder, so it sees only what a run could.
type watcher struct {
	in        *instance
	root      pid1.FileRequest
	recursive bool
	inotify   *os.File
	stream    *wire.Stream
	// folders holds each one's path beneath the root, which is "" for the root itself.
	folders map[int32]string
	changes []wire.PathChange
	// committed is the cookie of the rename that last ended a [wire.WritePath].
	committed uint32
}

func errInotify(err error) error {
	return wire.Errorf("too_large", "the machine cannot watch more: %v", err).
		Hintf("Stop other watches, or raise fs.inotify.max_user_instances and max_user_watches.")
}

func (g *guest) watchPath(ctx context.Context, p wire.Place, stream *wire.Stream) error {
	p.Path += "/."
	o, err := g.openPath(p, pid1.Inspect)
	if err != nil {
		return err
	}
	o.close()
	defer o.in.watches.Add(-1)
	if o.in.watches.Add(1) > maxWatches {
		return wire.Errorf("too_large", "the sandbox has %d watches already", maxWatches).Hintf("Stop one, or watch a folder above them.")
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return errInotify(err)
	}
	w := &watcher{in: o.in, root: o.request, recursive: p.Recursive, inotify: os.NewFile(uintptr(fd), "inotify"), stream: stream, folders: map[int32]string{}}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		_, _ = stream.Receive()
		hangUp()
	}()
	go func() {
		select {
		case <-ctx.Done():
		case <-w.in.stopped:
		}
		_ = w.inotify.Close()
	}()
	if err = w.add("", false); err == nil {
		err = stream.SendMessage(wire.PathInfo{Kind: wire.PathFolder})
	}
	for buf := make([]byte, 64<<10); err == nil; {
		err = w.relay(buf)
	}
	if ctx.Err() != nil {
		return nil
	} else if errors.Is(err, os.ErrClosed) {
		return errStopped()
	}
	return stoppedIfGone(err)
}

// add watches a folder. With isNew it tells of what was made there before the watch began.
func (w *watcher) add(folder string, isNew bool) error {
	request := w.root
	request.Path = strings.TrimSuffix(request.Path+"/"+folder, "/")
	files, err := w.in.File(request)
	if err != nil && folder != "" && !errors.Is(err, pid1.ErrGone) {
		// It has gone since, or no run may read it.
		return nil
	} else if err != nil {
		return err
	}
	inner, err := w.enter(files[0], folder, isNew)
	_ = files[0].Close()
	for _, name := range inner {
		if err == nil {
			err = w.add(name, isNew)
		}
	}
	return err
}

// enter returns the folders in one that are to be watched too.
func (w *watcher) enter(dir *os.File, folder string, isNew bool) (inner []string, _ error) {
	id, err := 0, os.ErrClosed
	control(w.inotify, func(fd int) {
		id, err = unix.InotifyAddWatch(fd, "/proc/self/fd/"+strconv.Itoa(layer.FD(dir)), watchedEvents)
	})
	_, known := w.folders[int32(id)]
	switch {
	case errors.Is(err, unix.ENOSPC):
		return nil, errInotify(err)
	case err != nil && (folder == "" || errors.Is(err, os.ErrClosed)):
		return nil, err
	case err != nil || known:
		return nil, nil
	}
	w.folders[int32(id)] = folder
	for w.recursive {
		entries, end := dir.ReadDir(maxChanges)
		for _, entry := range entries {
			at := path.Join(folder, entry.Name())
			if entry.IsDir() {
				inner = append(inner, at)
			}
			if isNew && !wire.IsStagingName(entry.Name()) {
				w.note(at, wire.PathCreated)
			}
		}
		if len(w.folders)+len(inner) > maxWatched {
			return nil, wire.Errorf("too_large", "the watch has over %d folders", maxWatched).Hintf("Watch a folder beneath this one.")
		}
		if err := w.flush(); err != nil {
			return nil, err
		} else if end != nil {
			break
		}
	}
	return inner, nil
}

// relay waits for events, and sends them on.
func (w *watcher) relay(buf []byte) error {
	n, err := w.inotify.Read(buf)
	for events := buf[:max(n, 0)]; len(events) >= unix.SizeofInotifyEvent && err == nil; {
		field := func(i int) uint32 { return binary.NativeEndian.Uint32(events[4*i:]) }
		end := unix.SizeofInotifyEvent + int(field(3))
		err = w.take(int32(field(0)), field(1), field(2), unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end]))
		events = events[end:]
	}
	if flushErr := w.flush(); err == nil {
		err = flushErr
	}
	return err
}

func (w *watcher) take(id int32, mask, cookie uint32, name string) error {
	folder, known := w.folders[id]
	at, deeper := path.Join(folder, name), w.recursive && mask&unix.IN_ISDIR != 0
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		return wire.Errorf("too_large", "the folder changed faster than its watch was read, so changes were lost").Hintf("List it, and watch it again.")
	case !known:
	case mask&unix.IN_IGNORED != 0 && folder == "":
		return wire.Errorf(wire.CodeNotFound, "the watched folder is gone").Hintf("Watch the one above it.")
	case mask&unix.IN_IGNORED != 0:
		delete(w.folders, id)
	case name == "":
		// The folder above tells of it too.
	case wire.IsStagingName(name):
		w.committed = cmp.Or(cookie, w.committed)
	case mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
		if w.note(at, wire.PathCreated); deeper {
			return w.add(at, mask&unix.IN_CREATE != 0)
		} else if cookie != 0 && cookie == w.committed {
			w.note(at, wire.PathWritten)
		}
	case mask&unix.IN_MOVED_FROM != 0:
		if w.note(at, wire.PathRenamed); deeper {
			w.drop(at)
		}
	case mask&unix.IN_DELETE != 0:
		w.note(at, wire.PathRemoved)
	case mask&unix.IN_MODIFY != 0:
		w.note(at, wire.PathWritten)
	case mask&unix.IN_ATTRIB != 0:
		w.note(at, wire.PathChmod)
	}
	return nil
}

// drop stops watching a folder that has moved, and those beneath it.
func (w *watcher) drop(moved string) {
	for id, folder := range w.folders {
		if tree.Within(folder, moved) {
			delete(w.folders, id)
			control(w.inotify, func(fd int) { _, _ = unix.InotifyRmWatch(fd, uint32(id)) })
		}
	}
}

func (w *watcher) note(at, kind string) {
	w.changes = append(w.changes, wire.PathChange{Path: at, Kind: kind})
}

func (w *watcher) flush() (err error) {
	for len(w.changes) > 0 && err == nil {
		n := min(len(w.changes), maxChanges)
		err, w.changes = w.stream.SendMessage(w.changes[:n]), w.changes[n:]
	}
	return err
}
