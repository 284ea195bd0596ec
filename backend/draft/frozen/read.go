package frozen

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxReads bounds the tries at a file that keeps changing. The last is taken as it came.
	maxReads = 3
	// tick outlasts a step of the clock that dates files.
	tick = 12 * time.Millisecond
	// coarseTick does so where the file system keeps whole seconds, or two.
	coarseTick = 2*time.Second + tick
)

// freshFor is how much longer a write could leave a ctime as it is.
func freshFor(ctime int64) time.Duration {
	step := tick
	if ctime%int64(time.Second) == 0 {
		step = coarseTick
	}
	return time.Until(time.Unix(0, ctime).Add(step))
}

// sendFile sends a file as it is now, which may not be as it was scanned.
func (t *sender) sendFile(path string, n *node) error {
	for reads := 1; ; reads++ {
		steady, err := t.readOnce(path, n)
		switch {
		case vanished(err) || errors.Is(err, fs.ErrPermission):
			if !vanished(err) {
				t.Unreadable = append(t.Unreadable, path)
			} else if t.inRepository(path) {
				t.unsettled.Store(true)
			}
			t.gone, *n = append(t.gone, path), node{name: n.name, kind: tree.Deleted}
			return t.add(wire.Piece{Entry: tree.Entry{Path: path}})
		case err != nil || steady:
			return err
		case reads == maxReads:
			n.changed, n.inode = 0, 0
			return nil
		}
	}
}

// readOnce sends a file, sets n to what it sent, and reports whether the file held still.
func (t *sender) readOnce(path string, n *node) (steady bool, _ error) {
	file, err := t.host.open(path)
	if err != nil {
		return false, t.explain(path, err)
	}
	defer file.close()
	before, err := t.describe(file, path, n.name)
	if err == nil && before.kind != tree.File {
		err = errReplaced
	}
	if err != nil {
		return false, t.explain(path, err)
	}
	// A config is only known to be free of credentials as it was at the scan.
	guarded := strings.HasPrefix(n.name, "config") && t.inRepository(path)
	if !before.same(n) && t.inRepository(path) {
		if t.unsettled.Store(true); guarded {
			t.withheld = path
			return false, errReplaced
		}
	}
	*n = before
	wait := freshFor(n.changed)
	if 0 < wait && wait <= tick {
		time.Sleep(wait)
	}
	if err := t.copy(path, n, file); err != nil {
		return false, err
	}
	after, err := t.describe(file, path, n.name)
	if steady = after.same(&before); steady && wait > tick {
		n.changed, n.inode = 0, 0
	}
	return steady, t.explain(path, err)
}

func (t *sender) explain(path string, err error) error {
	if err == nil || vanished(err) || errors.Is(err, fs.ErrPermission) {
		return err
	}
	return errUnreadable(t.dir, path, err)
}

var zeros [batchBytes]byte

// copy sends n.size bytes of a file, less its holes. What it has lost meanwhile is sent as one.
func (t *sender) copy(path string, n *node, file hostFile) error {
	p := wire.Piece{Entry: plain(path, n), More: true}
	for ; p.More; p.Continues = true {
		if n.sparse {
			p.Offset = file.skipHole(p.Offset, n.size)
		}
		want := int(min(n.size-p.Offset, batchBytes))
		if len(t.data)+want > batchBytes {
			if err := t.flush(wire.Pieces{}); err != nil {
				return err
			}
		}
		room := t.data[len(t.data):][:want]
		read, err := file.readAt(room, p.Offset)
		if err != nil {
			return errUnreadable(t.dir, path, err)
		}
		if p.Length = read; read == batchBytes && bytes.Equal(room, zeros[:]) {
			p.Length = 0
		}
		t.data, p.More = t.data[:len(t.data)+p.Length], p.Offset+int64(want) < n.size
		if err := t.add(p); err != nil {
			return err
		}
		p.Offset += int64(want)
	}
	return nil
}
