package draft

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/caution"
	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Whole is one look at a draft as its sandbox sees it, less what a .git holds.
type Whole struct {
	rules
	writes Writes
	host   *host
	// stack is nil for a live base. Top names it.
	stack Stack
	top   string
	at    time.Time

	written map[string]tree.Entry
	// writtenIn lists the written paths of each folder.
	writtenIn map[string][]string
}

// Whole lays a draft's writes over its base. The caller closes the result.
func (l Live) Whole(ctx context.Context, writes Writes, stack Stack, top string) (*Whole, error) {
	w := &Whole{
		rules: l.rules(), writes: writes, stack: stack, top: top, at: time.Now(),
		written: map[string]tree.Entry{}, writtenIn: map[string][]string{},
	}
	var tally Tally
	err := writes.Scan(ctx, func(e tree.Entry) error {
		if err := tally.Count(e); err != nil {
			return err
		}
		dir, _ := tree.Split(e.Path)
		if dir != "" && w.isGit(dir) || e.Path == ".git" {
			return nil
		}
		if err := tally.Keep(e, (dir == "" || w.written[dir].Kind == tree.Dir) && w.written[e.Path].Kind == 0); err != nil {
			return err
		}
		w.written[e.Path], w.writtenIn[dir] = e, append(w.writtenIn[dir], e.Path)
		return nil
	})
	if err == nil {
		w.host, err = openHost(l.System, l.Project)
	}
	return w, err
}

// Close releases the project.
func (w *Whole) Close() { _ = w.host.root.Close() }

// showsBase reports whether what the base holds in a folder shows through.
func (w *Whole) showsBase(dir string) bool {
	covers := func(path string) bool {
		e := w.written[path]
		return e.Opaque || e.Kind != 0 && e.Kind != tree.Dir
	}
	return !covers(dir) && !slices.ContainsFunc(slices.Collect(tree.Parents(dir)), covers)
}

func (w *Whole) inBase(path string) tree.Entry {
	if w.stack != nil {
		return w.stack.Lookup(path)
	}
	return w.host.entry(path)
}

// Children lists a folder. It fails where a live base cannot be read, which must not pass for empty.
func (w *Whole) Children(dir string) (children []tree.Entry, _ error) {
	switch {
	case !w.showsBase(dir):
	case w.stack != nil:
		children = slices.Clone(w.stack.Children(dir))
	case dir == "" || w.host.entry(dir).Kind == tree.Dir:
		for _, name := range w.host.names("./" + dir) {
			if e := w.host.entry(tree.Join(dir, name)); e.Kind != 0 && !w.hides(e.Path, e.Kind == tree.Dir) {
				children = append(children, e)
			}
		}
	}
	children = slices.DeleteFunc(children, func(e tree.Entry) bool { return w.written[e.Path].Kind != 0 || e.Path == ".git" })
	for _, path := range w.writtenIn[dir] {
		if e := w.written[path]; e.Kind != tree.Deleted {
			children = append(children, e)
		}
	}
	return children, w.host.err
}

func (w *Whole) wrote(path string) bool { return w.written[path].Kind != 0 }

// Open reads a file, and fails if that is not as it was seen.
func (w *Whole) Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error) {
	if w.wrote(file.Path) {
		return w.writes.Open(ctx, file)
	}
	return w.openBase(ctx, file)
}

func (w *Whole) openBase(ctx context.Context, file tree.Entry) (io.ReadCloser, error) {
	if w.stack == nil {
		return w.host.open(file)
	}
	// The project's own copy is nearer, and no guest can pass off a change as that.
	if now, err := lstat(w.host.root, file.Path); err == nil && untouched(file, now) {
		if content, err := w.host.open(now); err == nil {
			return content, nil
		}
	}
	return w.stack.Open(ctx, file)
}

// Hash is a file's SHA-256.
func (w *Whole) Hash(ctx context.Context, file tree.Entry) ([]byte, error) {
	content, err := w.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return hashOf(io.LimitReader(content, file.Size+1))
}

// Stamp differs once a file has been written to. It is "" for one so fresh that
// a second write could leave its times as they are.
func (w *Whole) Stamp(file tree.Entry) string {
	const coarsestTick = 2 * time.Second
	frozen := w.stack != nil && !w.wrote(file.Path)
	switch {
	case frozen && file.Changed == 0:
		return w.top
	case !frozen && w.at.Sub(time.Unix(0, file.Changed)).Abs() < coarsestTick:
		return ""
	}
	return fmt.Sprint(w.wrote(file.Path), file.Inode, file.Size, file.Modified, file.Changed)
}

// Withholds says why a file or a link must not reach the host, or "". What the
// base or the project has too is the user's own, unless it is a link that leads out.
func (w *Whole) Withholds(ctx context.Context, e tree.Entry) string {
	flags := w.flags(ctx, e, w.inBase(e.Path), w.openBase)
	if len(flags) > 0 && w.stack != nil {
		flags = w.flags(ctx, e, w.host.entry(e.Path), func(_ context.Context, e tree.Entry) (io.ReadCloser, error) { return w.host.open(e) })
	}
	if len(flags) == 0 {
		return ""
	}
	return flags[len(flags)-1].Message
}

func (w *Whole) flags(ctx context.Context, e, before tree.Entry, openBefore func(context.Context, tree.Entry) (io.ReadCloser, error)) []api.Flag {
	if !w.wrote(e.Path) && e.Kind != tree.Link {
		return nil
	}
	read := func(after bool) ([]byte, error) {
		side, open := before, openBefore
		if after {
			side, open = e, w.Open
		}
		if side.Kind != tree.File || side.Size > patch.MaxMerge {
			return nil, errors.ErrUnsupported
		}
		file, err := open(ctx, side)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, side.Size+1))
	}
	flags := caution.Of(caution.Change{Path: e.Path, Before: before, After: e, Read: read, Link: w.linkAt})
	same := len(flags) > 0 && sameLooks(before, e)
	if same && e.Kind == tree.File {
		old, oldErr := read(false)
		now, nowErr := read(true)
		same = oldErr == nil && nowErr == nil && bytes.Equal(old, now)
	}
	return slices.DeleteFunc(flags, func(flag api.Flag) bool { return same && flag.Code == caution.RunsOnHost })
}

func (w *Whole) linkAt(path string) (string, bool) {
	e := w.written[path]
	if dir, _ := tree.Split(path); e.Kind == 0 && w.showsBase(dir) {
		e = w.inBase(path)
	}
	return e.Target, e.Kind == tree.Link
}
