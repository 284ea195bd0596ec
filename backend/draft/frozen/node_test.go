package frozen

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// folders draws from few names and few identities, so that two trees often meet.
func folders(depth int) *rapid.Generator[node] {
	return rapid.Custom(func(t *rapid.T) node {
		dir := node{kind: tree.Dir, perm: rapid.SampledFrom([]fs.FileMode{0o755, 0o755, 0o700}).Draw(t, "perm")}
		for _, name := range []string{"a", "a.b", "b", "\xff\n"} {
			child := node{kind: tree.File, perm: 0o644}
			switch rapid.IntRange(0, 4).Draw(t, "kind") {
			case 0:
				continue
			case 1:
				child = node{kind: tree.Link, target: "../t"}
			case 2, 3:
				if depth > 0 {
					child = folders(depth-1).Draw(t, "folder")
				}
			}
			if child.name = name; child.kind != tree.Dir {
				version := rapid.Int64Range(1, 2).Draw(t, "version")
				child.changed, child.modified, child.inode = version<<60, -version, uint64(version)<<62
			}
			dir.children = append(dir.children, child)
		}
		return dir
	})
}

func flatten(root *node) map[string]tree.Entry {
	all := map[string]tree.Entry{"": root.entry("")}
	_ = root.walk("", func(path string, n *node) error {
		all[path] = n.entry(path)
		return nil
	})
	return all
}

func TestDeltasStackUpToTheProject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var shown *node
		for i, now := range rapid.SliceOfN(folders(2), 1, 4).Draw(t, "states") {
			id := fmt.Sprint(i)
			layer, differs := delta(shown, &now)
			if same := shown != nil && maps.Equal(flatten(shown), flatten(&now)); differs == same {
				t.Fatalf("differs is %v", differs)
			}
			stored, err := decode(encode(&layer))
			if err != nil {
				t.Fatal(err)
			}
			next := overlay(shown, stored, &id)
			if got, want := flatten(&next), flatten(&now); !maps.Equal(got, want) {
				t.Fatalf("the stack shows %v, want %v", got, want)
			}
			_ = next.walk("", func(path string, n *node) error {
				was := shown.find(path)
				if kept := was != nil && was.entry(path) == n.entry(path); n.kind != tree.Dir && kept == (*n.layer == id) {
					t.Fatalf("%q: unchanged is %v, and it lies in layer %s of %s", path, kept, *n.layer, id)
				}
				return nil
			})
			shown = &next
		}
	})
}

func TestAFileOfNoIdentityIsSentAgain(t *testing.T) {
	root := node{kind: tree.Dir, children: []node{{name: "f", kind: tree.File}}}
	if layer, differs := delta(&root, &root); !differs || layer.child("f") == nil {
		t.Errorf("the layer is %+v", layer)
	}
}

func TestAnOpaqueFolderHidesWhatIsBeneath(t *testing.T) {
	holding := func(name string, opaque bool) *node {
		return &node{kind: tree.Dir, children: []node{{name: "d", kind: tree.Dir, opaque: opaque, children: []node{{name: name, kind: tree.File}}}}}
	}
	stored, err := decode(encode(holding("new", true)))
	if err != nil {
		t.Fatal(err)
	}
	shown := overlay(holding("old", false), stored, new("top"))
	if got := slices.Sorted(maps.Keys(flatten(&shown))); !slices.Equal(got, []string{"", "d", "d/new"}) {
		t.Errorf("it shows %q", got)
	}
}

func TestManifestsSurviveStorageAndRefuseDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := folders(2).Draw(t, "root")
		data := encode(&root)
		if got, err := decode(data); err != nil || !reflect.DeepEqual(*got, root) {
			t.Fatalf("got %+v, %v", got, err)
		}
		at := rapid.IntRange(0, len(data)-1).Draw(t, "at")
		for _, damaged := range [][]byte{data[:at], append(slices.Clone(data), 0)} {
			if _, err := decode(damaged); !errors.Is(err, errDamaged) {
				t.Fatalf("%d of %d bytes: %v", len(damaged), len(data), err)
			}
		}
		// A changed byte may go unnoticed, but what comes of it is a sound tree.
		data[at] = rapid.Byte().Draw(t, "byte")
		if got, err := decode(data); err == nil {
			_ = got.walk("", func(path string, n *node) error {
				if n.kind < tree.File || n.kind > tree.Deleted || !slices.IsSortedFunc(n.children, byName) {
					t.Fatalf("%q is %+v", path, n)
				}
				return nil
			})
		}
	})
}

func TestUnsoundManifestsAreRefused(t *testing.T) {
	deep := node{kind: tree.Dir}
	for range tree.MaxPath + 1 {
		deep = node{kind: tree.Dir, children: []node{deep}}
	}
	file := node{name: "f", kind: tree.File}
	for name, root := range map[string]node{
		"too deep": deep, "no folder": file, "a name twice": {kind: tree.Dir, children: []node{file, file}},
		"beneath a file": {kind: tree.Dir, children: []node{{name: "f", kind: tree.File, children: []node{file}}}},
	} {
		if _, err := decode(encode(&root)); !errors.Is(err, errDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := decode([]byte{manifestFormat + 1}); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format: %v", err)
	}
}
