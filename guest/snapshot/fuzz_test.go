//go:build linux

package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// FuzzManifest takes its bytes as a whole manifest, and as the nodes of one whose checksums are right.
// What loads is stored again unchanged, and each file of it is read in full or refused.
func FuzzManifest(f *testing.F) {
	nodes := []node{
		{Path: draftPart, Mode: unix.S_IFDIR | 0o755, Attrs: map[string]string{layer.OpaqueAttr: "y"}},
		{Path: draftPart + "/f", Mode: unix.S_IFREG | 0o644, Size: 9, Pack: 1, Offset: 1, Data: []span{{From: 0, To: 2}, {From: 5, To: 7}}},
		{Path: draftPart + "/l", Mode: unix.S_IFLNK, Target: "f"}, {Path: gitPart + "/gone", Mode: unix.S_IFCHR},
	}
	whole, wholeErr := newManifest(nodes).encode()
	bare, bareErr := wire.Marshal(nodes)
	s := New(layer.Dir(f.TempDir()), 0)
	if err := errors.Join(wholeErr, bareErr, os.Mkdir(s.dir.Snapshots(), 0o700), os.WriteFile(s.path(packID(1).name()), []byte("content"), 0o600)); err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{whole, whole[:len(whole)-1], bare, append([]byte(magic), formatVersion+1)} {
		f.Add(seed)
	}
	const name = "one" + snapshotSuffix
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(s.path(name), data, 0o600))
		m, err := readManifest(s.path(name))
		if err != nil && !errors.Is(err, errDamaged) && wire.AsError(err).Code != "newer_data" {
			t.Fatalf("a refusal without a cause: %v", err)
		} else if err != nil {
			var nodes []node
			if wire.Unmarshal(data, &nodes) != nil {
				return
			}
			m = newManifest(nodes)
		}
		must(t, m.write(s.path(name)))
		again, err := readManifest(s.path(name))
		if must(t, err); fmt.Sprint(again.header, again.nodes) != fmt.Sprint(m.header, m.nodes) {
			t.Fatalf("%v became %v", m.nodes, again.nodes)
		}
		view := &View{s, "one", name, again}
		must(t, view.Scan(func(e tree.Entry) error {
			var content bytes.Buffer
			if e.Kind == tree.File && e.Size >= 0 && e.Size < 1<<20 && view.Read(e, &content) == nil && int64(content.Len()) != e.Size {
				t.Errorf("%+v reads as %d bytes", e, content.Len())
			}
			return nil
		}))
	})
}
