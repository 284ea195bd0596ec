package frozen

import (
	"context"
	"io"
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// scripted is a guest that answers as a test tells it to.
type scripted wire.Handlers

func (h scripted) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	go func() {
		if session, err := wire.Accept(theirs, wire.Hello{Version: wire.Version}); err == nil {
			session.Serve(context.WithoutCancel(ctx), wire.Handlers(h))
		}
	}()
	return ours, nil
}

// listed has a guest list a layer as one batch, which it repeats for ever if that promises more.
func listed(t *testing.T, batch wire.Scan) (*node, error) {
	h := wire.Handlers{}
	wire.ScanLayer.HandleStream(h, func(_ context.Context, _ string, stream *wire.Stream) error {
		for {
			if err := stream.SendMessage(batch); err != nil || !batch.More {
				return err
			}
		}
	})
	m := machine.New("test", scripted(h))
	defer m.Close()
	l := Library{machine: m}
	return l.list(t.Context(), "", "ly_1", func(e tree.Entry) bool { return e.Path == ".env" })
}

func TestAListingHasNoIdentity(t *testing.T) {
	root, err := listed(t, wire.Scan{Entries: []tree.Entry{
		{Path: "d", Kind: tree.Dir, Opaque: true}, {Path: "d/f", Kind: tree.File, Size: 3, Changed: 7, Inode: 7}, {Path: "d.gone", Kind: tree.Deleted},
	}})
	check(t, err)
	all := flatten(root)
	if !slices.Equal(slices.Sorted(maps.Keys(all)), []string{"", "d", "d.gone", "d/f"}) || !root.child("d").opaque ||
		all["d/f"] != (tree.Entry{Path: "d/f", Kind: tree.File, Size: 3}) {
		t.Errorf("the layer is %v", all)
	}
}

func TestAHostileListingIsRefused(t *testing.T) {
	file := func(path string) tree.Entry { return tree.Entry{Path: path, Kind: tree.File} }
	for name, batch := range map[string]wire.Scan{
		"a way out":         {Entries: []tree.Entry{file("../f")}},
		"an absolute path":  {Entries: []tree.Entry{file("/f")}},
		"a NUL":             {Entries: []tree.Entry{file("f\x00")}},
		"a hidden file":     {Entries: []tree.Entry{file(".env")}},
		"no parent":         {Entries: []tree.Entry{file("d/f")}},
		"beneath a link":    {Entries: []tree.Entry{{Path: "d", Kind: tree.Link, Target: "/"}, file("d/f")}},
		"out of order":      {Entries: []tree.Entry{file("b"), file("a")}},
		"a device":          {Entries: []tree.Entry{{Path: "f", Kind: tree.Special}}},
		"a setuid bit":      {Entries: []tree.Entry{{Path: "f", Kind: tree.File, Perm: 0o4755}}},
		"a negative size":   {Entries: []tree.Entry{{Path: "f", Kind: tree.File, Size: -1}}},
		"a vast size":       {Entries: []tree.Entry{{Path: "f", Kind: tree.File, Size: 1 << 62}}},
		"one file for ever": {Entries: []tree.Entry{file("f")}, More: true},
		"nothing for ever":  {More: true},
	} {
		if _, err := listed(t, batch); !api.IsCode(err, "invalid_draft") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnOlderGuestHasNothingToCollect(t *testing.T) {
	m := machine.New("test", scripted{})
	defer m.Close()
	l := Library{machine: m}
	if freed, err := l.Collect(t.Context(), m, nil, 0, false); freed != 0 || err != nil {
		t.Errorf("freed %d: %v", freed, err)
	}
}
