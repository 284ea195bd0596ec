package setup

import (
	"context"
	"io"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// files is a base by its files' content.
type files map[string]string

func (f files) Lookup(name string) tree.Entry {
	if content, ok := f[name]; ok {
		return tree.Entry{Path: name, Kind: tree.File, Size: int64(len(content))}
	}
	for file := range f {
		if tree.Within(file, name) {
			return tree.Entry{Path: name, Kind: tree.Dir, Perm: 0o755}
		}
	}
	return tree.Entry{}
}

func (f files) Children(dir string) (entries []tree.Entry) {
	for _, file := range slices.Sorted(maps.Keys(f)) {
		if tree.Within(file, dir) {
			name, _, _ := strings.Cut(strings.TrimPrefix(file[len(dir):], "/"), "/")
			entries = append(entries, f.Lookup(tree.Join(dir, name)))
		}
	}
	return slices.Compact(entries)
}

func (f files) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(f[e.Path])), nil
}

func named(names ...string) Judge {
	return func(name string, _ bool) bool { return slices.Contains(names, path.Base(name)) }
}

func project(f files) Project {
	return Project{Files: f, Ignored: named("out", "node_modules", ".env", "a.log"), Hidden: named(".env")}
}

func TestWhichFilesCount(t *testing.T) {
	sum := func(name, content string) string {
		f := files{"go.sum": "a", "main.go": "a"}
		f[name] = content
		inputs, err := project(f).Inputs(t.Context(), named("schema.sql", "patches"))
		if err != nil {
			t.Fatal(err)
		}
		return inputs
	}
	for name, counts := range map[string]bool{
		"go.sum": true, "web/app/package-lock.json": true, "dev-requirements.txt": true, "requirements/base.txt": true, "db/schema.sql": true, "patches/a/b.diff": true,
		"main.go": false, "notes.txt": false, "out/package.json": false, "web/node_modules/a/package.json": false, ".git/go.mod": false,
	} {
		if differs := sum(name, "b") != sum("go.sum", "a"); differs != counts {
			t.Errorf("a change to %s counts: %t", name, differs)
		}
	}
}

func TestEachPartOfAKeyCounts(t *testing.T) {
	ab, sums := []string{"a", "b"}, map[string]bool{Key{}.Sum("agent"): true}
	for _, k := range []Key{
		{}, {Commands: ab}, {Commands: []string{"a b"}}, {Image: ab}, {Env: ab}, {Hide: ab}, {Include: ab}, {Project: "a"}, {From: "a"}, {Inputs: "a"},
	} {
		if sums[k.Sum("")] {
			t.Errorf("%+v has the sum of another", k)
		}
		sums[k.Sum("")] = true
	}
}

func TestOnlyIgnoredWritesAreKept(t *testing.T) {
	p := project(files{"main.go": "", "gone": "", "out/old": "", "web/index.js": "", "file": ""})
	dir := func(name string) tree.Entry { return tree.Entry{Path: name, Kind: tree.Dir, Perm: 0o700} }
	file := func(name string) tree.Entry { return tree.Entry{Path: name, Kind: tree.File} }
	var built wire.Built
	dropped, err := p.Sort(func(yield func(tree.Entry) error) error {
		for _, e := range []tree.Entry{
			file(".env"), dir(".git"), file(".git/a.log"), dir("empty"), dir("file"), file("file/a.log"), {Path: "gone", Kind: tree.Deleted}, file("main.go"),
			{Path: "out", Kind: tree.Deleted}, dir("web"), file("web/a.log"), file("web/index.js"), dir("web/node_modules"), file("web/node_modules/a"),
		} {
			if err := yield(e); err != nil {
				return err
			}
		}
		return nil
	}, &built)
	want := wire.Built{Perm: 0o755, Folders: []tree.Entry{{Path: "web", Perm: 0o755}}, Keep: []tree.Entry{{Path: "web/a.log"}, {Path: "web/node_modules", Opaque: true}}}
	if err != nil || !reflect.DeepEqual(built, want) || strings.Join(dropped, " ") != ".env file gone main.go web/index.js" {
		t.Errorf("kept %+v and dropped %q: %v", built, dropped, err)
	}
	if unseen := p.Unseen(); !slices.Equal(unseen, []string{"out"}) {
		t.Errorf("setup starts without %q", unseen)
	}
}
