//go:build linux

package layerstore

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// FuzzPieces holds that a layer is whole or absent, and that no piece reaches what lies beside it.
func FuzzPieces(f *testing.F) {
	file := func(path string) wire.Piece {
		return wire.Piece{Entry: tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: 4}, Length: 2}
	}
	dir, link := wire.Piece{Entry: tree.Entry{Path: "d", Kind: tree.Dir}}, wire.Piece{Entry: tree.Entry{Path: "l", Kind: tree.Link, Target: "x"}}
	for _, pieces := range [][]wire.Piece{
		{dir, file("d/f"), {Entry: file("g").Entry, SameAs: "d/f"}, {Entry: tree.Entry{Path: "d/f"}}},
		{{Entry: file("f").Entry, More: true}, {Entry: file("f").Entry, Offset: 2, Length: 2, Continues: true}},
		{link, file("l/canary")}, {link, {Entry: file("g").Entry, SameAs: "l/canary"}}, {file("../f")}, {link, {Entry: link.Entry, Opaque: true, Continues: true}},
	} {
		seed, err := wire.Marshal(pieces)
		check(f, err)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var pieces []wire.Piece
		if wire.Unmarshal(data, &pieces) != nil {
			return
		}
		s, outside := open(t), t.TempDir()
		check(t, os.WriteFile(outside+"/canary", []byte("canary"), 0o600))
		look := func() (stats [2]unix.Stat_t) {
			check(t, unix.Stat(outside, &stats[0]))
			check(t, unix.Stat(outside+"/canary", &stats[1]))
			return stats
		}
		before, w := look(), create(t, s, "one")
		var err error
		for i := 0; i < len(pieces) && err == nil; i++ {
			p := pieces[i]
			// So that a fault could harm only the test's own files, and leave none that it cannot delete.
			if p.Entry.Perm |= 0o700; p.Entry.Target != "" {
				p.Entry.Target = outside
			}
			err = w.Add(p, make([]byte, p.Length&0xff))
		}
		if err == nil {
			err = w.Commit()
		}
		w.Close()
		held, _ := filepath.Glob(s.dir + "/*")
		inLayer, _ := filepath.Glob(s.path("one", "*"))
		want := 0
		if err == nil {
			want = 1
		}
		if look() != before || s.Lost("one") != (err != nil) || len(held) != 1+want || len(inLayer) != 2*want {
			t.Errorf("after %v the store holds %q and %q, or the canary was touched", err, held, inLayer)
		}
	})
}
