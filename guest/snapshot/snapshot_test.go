//go:build linux

package snapshot

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// idle is a sandbox in which nothing runs.
type idle struct{}

func (idle) Mapped() (Mapped, error) { return func(string, uint64) bool { return false }, nil }
func (idle) Pause() (func(), error)  { return nil, nil }

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func stopped() (func(), error) { return func() {}, nil }

func take(t *testing.T, s *Store, id, unless string) wire.Taken {
	t.Helper()
	taken, err := s.Take(t.Context(), id, unless, idle{}, func() error { return nil })
	must(t, err)
	return taken
}

// filled returns a store whose snapshot "one" holds each kind of file, and the draft's folder.
func filled(t *testing.T) (*Store, string) {
	dir := layer.Dir(t.TempDir())
	draft := dir.Upper(layer.Draft)
	must(t, os.WriteFile(dir.Label(), nil, 0o600), os.MkdirAll(draft+"/d/empty", 0o750), os.Mkdir(dir.Path(layer.Home), 0o700),
		os.WriteFile(draft+"/d/\xff\n", []byte("odd"), 0o640), os.WriteFile(draft+"/big", bytes.Repeat([]byte("big"), alignFrom), 0o700),
		os.WriteFile(draft+"/sparse", []byte("head"), 0o600), os.Truncate(draft+"/sparse", 1<<20), os.WriteFile(dir.Path(layer.Home)+"/rc", nil, 0o600),
		os.Link(draft+"/big", draft+"/d/same"), os.Symlink("../nowhere", draft+"/link"), unix.Mkfifo(draft+"/fifo", 0o600))
	s := New(dir, 0)
	take(t, s, "one", "")
	return s, draft
}

func describe(t *testing.T, dir layer.Dir) string {
	var out strings.Builder
	for _, top := range []string{dir.Upper(layer.Draft), dir.Path(layer.Home)} {
		must(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			var st unix.Stat_t
			must(t, err, unix.Lstat(path, &st))
			target, _ := os.Readlink(path)
			var content []byte
			if entry.Type().IsRegular() {
				content, err = os.ReadFile(path)
			}
			fmt.Fprintf(&out, "%q %o %d %v %q %d %.8q\n", path[len(dir):], st.Mode, st.Nlink, st.Mtim, target, len(content), content)
			return err
		}))
	}
	return out.String()
}

func TestRestoreAndForkGiveBackAll(t *testing.T) {
	s, draft := filled(t)
	want := describe(t, s.dir)
	if again := take(t, s, "two", "one"); again != (wire.Taken{Snapshot: "one"}) {
		t.Errorf("with nothing changed it took %+v", again)
	}
	must(t, os.RemoveAll(draft+"/d"), os.WriteFile(draft+"/d", nil, 0o600), os.WriteFile(draft+"/sparse", []byte("dense"), 0o600), os.Chmod(draft+"/big", 0o600))
	later := describe(t, s.dir)
	if taken := take(t, s, "two", "one"); taken.Snapshot != "two" || taken.Bytes >= alignFrom {
		t.Errorf("a small change took %+v", taken)
	}
	for _, to := range [][2]string{{"one", want}, {"two", later}} {
		must(t, New(s.dir, 0).Restore(to[0], stopped))
		if got := describe(t, s.dir); got != to[1] {
			t.Errorf("restored %s as\n%swant\n%s", to[0], got, to[1])
		}
	}

	fork := layer.Dir(t.TempDir() + "/fork")
	must(t, s.Fork("one", fork+".new", fork, func(dir layer.Dir) error { return os.WriteFile(dir.Label(), nil, 0o600) }))
	must(t, s.Keep(nil), s.Sweep(), os.RemoveAll(fork.Upper(layer.Draft)), New(fork, 0).Restore("one", stopped))
	if got := describe(t, fork); got != want {
		t.Errorf("the fork is\n%swant\n%s", got, want)
	}
	if packs, err := s.list(packSuffix); len(packs) > 0 || err != nil {
		t.Errorf("with no snapshot left there are %q, %v", packs, err)
	}
}

func TestManifestRoundTripsAndShowsAnyDamage(t *testing.T) {
	m := newManifest([]node{
		{Path: "home", Mode: unix.S_IFDIR | 0o700, Attrs: map[string]string{"user.a": "\x00\xff"}},
		{Path: "home/\xff", Mode: unix.S_IFREG, UID: 1, GID: 2, Size: 9, Seconds: -1, Nanos: 3, Changed: 4, Inode: 5, Pack: 7, Offset: 8, Data: []span{{From: 1, To: 4}}, Unsure: true},
		{Path: "home/l", Mode: unix.S_IFLNK, Target: "t", First: "home/k", Skipped: true},
	})
	path := filepath.Join(t.TempDir(), "m")
	must(t, m.write(path))
	read, err := readManifest(path)
	if must(t, err); !reflect.DeepEqual(read.header, m.header) || !reflect.DeepEqual(read.nodes, m.nodes) {
		t.Errorf("read %+v, want %+v", read, m)
	}
	whole, err := m.encode()
	must(t, err)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x40
		for _, data := range [][]byte{whole[:i], flipped} {
			must(t, os.Remove(path), os.WriteFile(path, data, 0o600))
			if _, err := readManifest(path); err == nil {
				t.Fatalf("damage at byte %d of %d went unnoticed", i, len(data))
			}
		}
	}
}

func TestUnreadableSnapshotChangesNothing(t *testing.T) {
	edit := func(path string, at int) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		data[at]++
		return os.WriteFile(path, data, 0o600)
	}
	for name, c := range map[string]struct {
		harm  func(manifest, pack string) error
		cause string
	}{
		"newer":    {func(m, _ string) error { return edit(m, len(magic)) }, "in format 2"},
		"manifest": {func(m, _ string) error { return edit(m, len(magic)+1+sectionHead) }, "damaged"},
		"short":    {func(_, pack string) error { return os.Truncate(pack, 10) }, "damaged"},
		"lost":     {func(_, pack string) error { return os.Remove(pack) }, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			s, draft := filled(t)
			packs, err := s.list(packSuffix)
			must(t, err, os.RemoveAll(draft+"/d"), c.harm(s.path("one"+snapshotSuffix), s.path(packs[0])))
			s, before := New(s.dir, 0), describe(t, s.dir)
			refusal := wire.AsError(s.Restore("one", stopped))
			if refusal == nil || refusal.Code != wire.CodeUntouched || !strings.Contains(refusal.Message, c.cause) || refusal.Hint == "" {
				t.Errorf("got %+v, want %q and a hint", refusal, c.cause)
			}
			if _ = s.Sweep(); describe(t, s.dir) != before || !s.has("one"+snapshotSuffix) || s.has(packs[0]) == (name == "lost") {
				t.Error("the draft or the snapshot was changed")
			}
		})
	}
}
