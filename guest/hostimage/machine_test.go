//go:build linux

package hostimage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	testHome    = "/home/u"
	testProject = "/home/u/project"
	secret      = "s3cret"
)

// machine is a fake root folder.
type machine struct {
	t    testing.TB
	root string
}

func newMachine(t testing.TB, specs ...string) machine {
	m := machine{t, t.TempDir()}
	m.add("/usr/bin/sh", "/usr/lib/", "/bin -> usr/bin", "/lib -> usr/lib", "/etc/", "~/project/")
	m.add(specs...)
	return m
}

func expand(s string) string { return strings.ReplaceAll(s, "~", testHome) }

func expandAll(specs []string) []string {
	var paths []string
	for _, s := range specs {
		paths = append(paths, expand(s))
	}
	return paths
}

// add makes "folder/", "file", "file = content" and "link -> target", readable by all.
func (m machine) add(specs ...string) {
	m.t.Helper()
	for _, spec := range specs {
		name, content, _ := strings.Cut(spec, " = ")
		name, target, isLink := strings.Cut(expand(name), " -> ")
		p := m.root + name
		m.check(os.MkdirAll(filepath.Dir(p), 0o755))
		for dir := filepath.Dir(p); dir != m.root; dir = filepath.Dir(dir) {
			m.check(os.Chmod(dir, 0o755))
		}
		if isLink {
			m.check(os.Symlink(target, p))
		} else if !strings.HasSuffix(name, "/") {
			m.check(os.WriteFile(p, []byte(content), 0o755))
			m.check(os.Chmod(p, 0o755))
		}
	}
}

func (m machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func request(env ...string) Request {
	r := Request{Home: testHome, Project: testProject, Env: map[string]string{}}
	for _, kv := range env {
		name, value, _ := strings.Cut(expand(kv), "=")
		r.Env[name] = value
	}
	return r
}

func (m machine) find(env ...string) Image {
	m.t.Helper()
	r := request(env...)
	for name := range r.Env {
		if !slices.Contains(Vars, name) {
			m.t.Fatalf("%s is not in Vars", name)
		}
	}
	return m.findFor(r)
}

// findFor runs Find and checks what must hold of every image.
func (m machine) findFor(r Request) Image {
	m.t.Helper()
	img, d := find(newDisk(m.root), r), newDisk(m.root)
	for i, b := range img.Binds {
		if d.resolve(b) != b || withinAny(b, img.Binds[:i]) || within(r.Home, b) || !slices.IsSorted(img.Binds) {
			m.t.Errorf("bad bind %s in %q", b, img.Binds)
		}
	}
	for _, l := range img.Links {
		if withinAny(l.Path, img.Binds) || withinAny(l.Path, reserved) || within(r.Home, l.Path) {
			m.t.Errorf("bad link %v", l)
		}
	}
	for _, p := range img.Hidden {
		if d.file(p) != p || !withinAny(p, img.Binds) {
			m.t.Errorf("bad hidden file %s", p)
		}
	}
	for _, c := range img.Caches {
		if d.folder(c.Source) != c.Source || !within(c.Path, r.Home) {
			m.t.Errorf("bad cache %v", c)
		}
	}
	for _, kv := range slices.Concat(img.OfflineEnv, img.OnlineEnv) {
		if name, _, _ := strings.Cut(kv, "="); getenv(img, name) != "" {
			m.t.Errorf("%s is in both Env and the variables about the network", name)
		}
	}
	if carried := fmt.Sprintf("%s %s %s", img.Env, img.OnlineEnv, img.Files); strings.Contains(carried, secret) {
		m.t.Errorf("a credential was carried over: %s", carried)
	}
	return img
}

func getenv(img Image, name string) string {
	for _, kv := range img.Env {
		if value, ok := strings.CutPrefix(kv, name+"="); ok {
			return value
		}
	}
	return ""
}

func fileOf(img Image, name string) string {
	for _, f := range img.Files {
		if f.Path == expand(name) {
			return string(f.Content)
		}
	}
	return ""
}

// under prefixes each spec with a folder.
func under(dir string, specs ...string) []string {
	var out []string
	for _, spec := range specs {
		out = append(out, dir+"/"+spec)
	}
	return out
}

func wantSet(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(expandAll(want)))
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func linksOf(img Image) []string {
	var out []string
	for _, l := range img.Links {
		out = append(out, l.Path+" -> "+l.Target)
	}
	return out
}

func cachesOf(img Image) []string {
	var out []string
	for _, c := range img.Caches {
		out = append(out, c.Name+" "+c.Source+" "+c.Path)
	}
	return out
}
