package draft

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// codeChanged is a guest's word for a file that was written while it was read.
const codeChanged = "draft_changed"

// fetched is a file in the spool.
type fetched struct {
	offset int64
	hash   []byte
}

// Fetch copies the written files into one of Draftbox's own, in dir. So a file
// that a process keeps changing holds up no other. It takes room bytes at most.
func (w *WriteBack) Fetch(ctx context.Context, dir string, room int64) error {
	var files []Change
	var offsets []int64
	var total int64
	for _, c := range w.diff.Changes {
		if c.After.Kind != tree.File {
			continue
		}
		if c.After.Size > min(room, MaxMountBytes)-total {
			return api.Errorf(api.CodeTooLarge, "there is no room for %.200q: a write-back takes %s at most, and this computer has %s to spare",
				c.Path, wire.Size(MaxMountBytes), wire.Size(room))
		}
		files, offsets, total = append(files, c), append(offsets, total), total+c.After.Size
	}
	if len(w.diff.Changes) > MaxMountPaths {
		return api.Errorf(api.CodeTooLarge, "a write-back takes %d paths at most", MaxMountPaths)
	}
	if len(files) > 0 {
		if err := w.openSpool(dir); err != nil {
			return err
		}
	}
	var mu sync.Mutex
	busy := map[string]string{}
	w.fetched = map[string]fetched{}
	group, each := errgroup.WithContext(ctx)
	group.SetLimit(keepers)
	for i, c := range files {
		group.Go(func() error {
			hash, err := w.fetch(each, c, offsets[i])
			mu.Lock()
			defer mu.Unlock()
			if w.fetched[c.Path] = (fetched{offsets[i], hash}); api.IsCode(err, codeChanged) {
				busy[c.Path], err = LeftBusy, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	w.withhold(busy)
	w.plan(ctx)
	return nil
}

func (w *WriteBack) openSpool(dir string) (err error) {
	if err = os.MkdirAll(dir, 0o700); err == nil {
		w.spool, err = os.CreateTemp(dir, "spool-")
	}
	if err == nil {
		// Where the system allows it, so that no crash leaves it behind.
		_ = os.Remove(w.spool.Name())
	}
	return err
}

func (w *WriteBack) fetch(ctx context.Context, c Change, offset int64) ([]byte, error) {
	file, err := w.diff.open(ctx, c, draftSide)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	to := io.NewOffsetWriter(w.spool, offset)
	hash, err := hashOf(io.TeeReader(io.LimitReader(file, c.After.Size), to))
	if err != nil {
		return nil, err
	}
	// Only its end tells whether the file held still.
	more, err := io.Copy(io.Discard, io.LimitReader(file, 1))
	if got, _ := to.Seek(0, io.SeekCurrent); err == nil && got+more != c.After.Size {
		err = errHostile(fmt.Errorf("%q is not of the size that it was said to be", c.Path))
	}
	return hash, err
}

// Open reads a file that a step writes.
func (w *WriteBack) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(w.spool, w.fetched[e.Path].offset, e.Size)), nil
}
