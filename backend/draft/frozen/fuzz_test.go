package frozen

import (
	"reflect"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

var fuzzEntries = []tree.Entry{
	{Path: "d", Kind: tree.Dir, Perm: 0o755, Opaque: true}, {Path: "d/f", Kind: tree.File, Perm: 0o644, Size: 3, Modified: -7},
	{Path: "d/\xff", Kind: tree.Link, Target: "../x"}, {Path: "gone", Kind: tree.Deleted},
}

// wantSound checks that a layer survives storage, and that each of its paths leads to itself and stays beneath it.
func wantSound(t *testing.T, layer *node) {
	if again, err := decode(encode(layer)); err != nil || !reflect.DeepEqual(again, layer) {
		t.Fatalf("%+v became %+v, %v", layer, again, err)
	}
	shown := overlay(nil, layer, new("id"))
	_ = layer.walk("", func(path string, n *node) error {
		if layer.find(path) != n || len(path) <= tree.MaxPath && !tree.ValidPath(path) || (shown.find(path) == nil) != (n.kind == tree.Deleted) {
			t.Fatalf("%q is %+v", path, n)
		}
		return nil
	})
}

func FuzzManifest(f *testing.F) {
	b := builder{root: node{kind: tree.Dir}}
	for _, e := range fuzzEntries {
		b.add(e)
		f.Add(encode(&b.root))
	}
	for _, name := range []string{"", "..", "a/b", "a\x00"} {
		f.Add(encode(&node{kind: tree.Dir, children: []node{{name: name, kind: tree.File}}}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if layer, err := decode(data); err == nil {
			wantSound(t, layer)
		}
	})
}

// FuzzListedLayer holds that what is taken of a guest's list is a sound layer, with exactly those paths.
func FuzzListedLayer(f *testing.F) {
	for _, entries := range [][]tree.Entry{fuzzEntries, fuzzEntries[1:], {fuzzEntries[3], fuzzEntries[0]}} {
		seed, _ := wire.Marshal(entries)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var entries []tree.Entry
		if wire.Unmarshal(data, &entries) != nil {
			return
		}
		b, taken := builder{root: node{kind: tree.Dir}}, 0
		for _, e := range entries {
			if !b.add(e) {
				continue
			}
			if taken++; b.root.find(e.Path) == nil {
				t.Fatalf("%+v was taken, and is not there", e)
			}
		}
		if count, bytes := b.root.measure(); count != taken || bytes < 0 {
			t.Fatalf("%d entries make %d, of %d bytes", taken, count, bytes)
		}
		wantSound(t, &b.root)
	})
}
