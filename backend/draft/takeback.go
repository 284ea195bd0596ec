package draft

import (
	"bytes"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxMarks is far more than a sandbox can undo, since a fork adds its own to those it inherits.
const maxMarks = 256

// Mark says that a frozen base holds an apply.
type Mark struct {
	Apply string
	// Synced says that it lies in the layers, and no longer in the overrides.
	Synced bool `cbor:",omitempty"`
}

// Holds reports whether an undo of a concerns b.
func (b *Base) Holds(a *Application) bool {
	return slices.ContainsFunc(b.Marks, func(m Mark) bool { return m.Apply == a.ID })
}

// Synced returns what a frozen base becomes on layers that hold all that was applied.
func (b *Base) Synced() *Base {
	next := &Base{Format: baseFormat, Since: b.Since, Rebased: map[string]Rebased{}}
	for _, m := range b.Marks {
		next.Marks = append(next.Marks, Mark{m.Apply, true})
	}
	return next
}

// TakeBack gives a frozen base back what an apply replaced, so that its changes
// show again. A path that holds something else by now stays.
func (b *Base) TakeBack(ctx context.Context, a *Application, stack Stack, top string) error {
	if b.Overrides == nil {
		b.Overrides = map[string]Version{}
	}
	overridden := slices.Contains(b.Marks, Mark{Apply: a.ID}) || a.ID == "" && top == a.Top
	b.Marks = slices.DeleteFunc(b.Marks, func(m Mark) bool { return m.Apply == a.ID })
	o, applied, replaced := newOrigin(stack, b), a.Bases, a.Replaced
	if !overridden {
		// The layers came from the project, so they have what that was given.
		applied, replaced = map[string]Version{}, map[string]Version{}
		for _, s := range a.Steps {
			s.Before.Entry.Path, s.Before.Entry.Opaque = s.Path, false
			applied[s.Path], replaced[s.Path] = s.After, s.Before
		}
	}
	// What is there goes innermost first, and what was deleted comes back outermost first.
	paths := slices.Sorted(maps.Keys(applied))
	deleted := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return applied[path].Entry.Kind != 0 })
	paths = slices.DeleteFunc(paths, func(path string) bool { return applied[path].Entry.Kind == 0 })
	slices.Reverse(paths)
	for _, path := range append(paths, deleted...) {
		if _, ok := o.applied[path]; overridden && !ok {
			continue
		}
		if holds, err := o.holds(ctx, path, applied[path]); err != nil {
			return err
		} else if holds {
			o.takeBack(path, replaced)
		}
	}
	return nil
}

func (o *origin) holds(ctx context.Context, path string, v Version) (bool, error) {
	if now, ok := o.applied[path]; ok {
		return now.alike(v), nil
	}
	now := o.stack.Lookup(path)
	if !sameLooks(now, v.Entry) || now.Kind != tree.File || untouched(now, v.Entry) {
		return sameLooks(now, v.Entry), nil
	}
	hash, err := hashIn(ctx, o.stack, now)
	return bytes.Equal(hash, v.Hash), err
}

// takeBack leaves a path as it is where the base would be no tree otherwise.
func (o *origin) takeBack(path string, replaced map[string]Version) {
	dir, name := tree.Split(path)
	old, overrides := replaced[path]
	if !overrides {
		old.Entry = o.stack.Lookup(path)
	}
	switch {
	case dir != "" && o.entry(dir).Kind != tree.Dir:
	case old.Entry.Kind != tree.Dir && slices.ContainsFunc(o.names(path), func(name string) bool { return o.entry(tree.Join(path, name)).Kind != 0 }):
	case overrides:
		o.applied[path], o.appliedIn[dir] = old, append(o.appliedIn[dir], name)
	default:
		delete(o.applied, path)
	}
}

// Borrow gives b, durably, what it lacks of a base's content.
func (b Blobs) Borrow(from Blobs, base *Base) error {
	for _, v := range base.Overrides {
		if _, missing := os.Lstat(b.path(v.Hash)); v.Entry.Kind != tree.File || missing == nil {
			continue
		}
		file, err := from.Open(v.Hash)
		if err != nil {
			return err
		}
		_, err = b.put(file, v.Entry.Size)
		if _ = file.Close(); err != nil {
			return err
		}
	}
	return b.sync()
}
