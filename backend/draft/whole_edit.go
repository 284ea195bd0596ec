package draft

import (
	"bytes"
	"context"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Still reports whether the sandbox has written no other file at a path since
// the look. Hash is that of the file that was seen there, if one was.
func (w *Whole) Still(ctx context.Context, path string, hash []byte) (bool, error) {
	now, err := w.writes.Hash(ctx, []string{path})
	if err != nil || len(now[0]) == 0 {
		return w.written[path].Kind != tree.File, err
	}
	return bytes.Equal(now[0], hash), nil
}

// PutOne writes an entry to the draft. A file's content goes by way of a folder for that alone.
func (r Remote) PutOne(ctx context.Context, by Blobs, e tree.Entry, content []byte) (err error) {
	v := Version{Entry: e}
	if e.Kind == tree.File {
		defer func() { _ = by.Prune(nil) }()
		if v.Hash, err = by.put(bytes.NewReader(content), e.Size); err != nil {
			return err
		}
	}
	return r.Put(ctx, by, []Version{v})
}
