package image

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/klauspost/compress/zstd"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

func opening(content []byte) tarball.Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
}

// build makes an image as Docker would, with a layer for each item.
func build(arch string, items ...item) v1.Image {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Env: []string{"A=1"}, Entrypoint: []string{"/start"}},
	}))
	for _, i := range items {
		image = must(mutate.AppendLayers(image, must(tarball.LayerFromOpener(opening(tarOf(i))))))
	}
	return image
}

func indexOf(images ...v1.Image) (index v1.ImageIndex) {
	index = empty.Index
	for _, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: must(image.ConfigFile()).Platform()}})
	}
	return index
}

func TestNames(t *testing.T) {
	digest, hub := "@sha256:"+strings.Repeat("a", 64), strings.TrimPrefix(name.DefaultRegistry, "index.")
	for text, want := range map[string]string{
		"debian:12": "debian:12", hub + "/library/debian:12": "debian:12", name.DefaultRegistry + "/debian:12": "debian:12",
		" Mine:latest\r\n": "mine", "team/Tools:V1": "team/tools:V1", "localhost:5000/a/b": "localhost:5000/a/b", "debian:12" + digest: "debian" + digest,
		hub + "/a.b/c": name.DefaultRegistry + "/a.b/c", "example.test/host": "example.test/host",
		"": "", "host": "", "HOST:latest": "", "library/host": "", "../x": "", "a b": "", "-x": "", "a//b": "", "a:": "", "a@sha256:1": "", "a\x1b[0m": "",
	} {
		if got, err := Canonical(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q is %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestImportTellsArchivesApart(t *testing.T) {
	s, root := newStore(t), tarOf(file("f", "1"))
	both := build("amd64", file("f", "1"), file("g", "2"))
	var saved, several, laidOut bytes.Buffer
	succeed(t, tarball.Write(must(name.NewTag("one")), both, &saved))
	succeed(t, tarball.MultiWrite(map[name.Tag]v1.Image{must(name.NewTag("one")): both, must(name.NewTag("two")): build("amd64", file("h", "3"))}, &several))
	folder := t.TempDir()
	must(layout.Write(filepath.Join(folder, "top"), indexOf(build("arm64", file("h", "3")), both)))
	archive := tar.NewWriter(&laidOut)
	succeed(t, archive.AddFS(os.DirFS(folder)))
	id := must(must(tarball.LayerFromOpener(opening(root))).DiffID())
	old := func(layer item) []byte {
		return tarOf(layer, symlink("b/layer.tar", "../a/layer.tar"), file("c.json", fmt.Sprintf(`{"rootfs": {"diff_ids": [%q, %q]}}`, id, id)),
			file("manifest.json", `[{"Config": "c.json", "Layers": ["a/layer.tar", "b/layer.tar"]}]`))
	}
	const one, two = "f:644=1", "f:644=1 | g:644=2"
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"plain": {root, one}, "gzip": {gz(root), one}, "zstd": {must(zstd.NewWriter(nil)).EncodeAll(root, nil), one},
		"bzip2": {must(base64.StdEncoding.DecodeString("QlpoOTFBWSZTWfzotw0AAG3bgMmAYABlAAAA4QAeAAgIIABURqZGgAPUEk1AmCAfc8DQgvMEIxHTsTvaqBEBBhicCNtJJjjTWVXHt9JLgBE+LuSKcKEh+dFuGg==")), one},
		"site":  {tarOf(file("manifest.json", "{}"), dir("etc")), "etc/755 manifest.json:644={}"},
		"saved": {saved.Bytes(), two}, "saved-gzip": {gz(saved.Bytes()), two}, "two": {several.Bytes(), "h:644=3"},
		"old": {old(file("a/layer.tar", string(root))), one + " | " + one}, "layout": {laidOut.Bytes(), two},
	} {
		image, err := importBytes(t, s, name, c.archive)
		if err != nil || contentOf(t, s, image) != c.want || image.Arch != "amd64" {
			t.Errorf("%s: %v, %+v has %q", name, err, image, contentOf(t, s, image))
		}
	}
	if image := must(s.Get("saved")); !slices.Equal(image.Env, []string{"A=1"}) || !slices.Equal(image.Entrypoint, []string{"/start"}) {
		t.Errorf("the config is lost: %+v", image)
	}
	elf := "\x7fELF" + strings.Repeat("\x00", 14) + "\xb7\x00"
	must(importBytes(t, s, "arm", tarOf(file("./usr/bin/sh", elf))))
	_, err := s.Ensure(t.Context(), "arm", "amd64")
	wantRefusal(t, err, api.CodeUnsupported, "is for arm64")

	before := onDisk(s)
	for _, c := range []struct {
		archive []byte
		code    api.Code
		want    string
	}{
		{nil, api.CodeInvalidImage, "empty"},
		{[]byte("just text"), api.CodeInvalidImage, "no tar"},
		{gz(root)[:30], api.CodeInvalidImage, "cut short"},
		{[]byte("\xfd7zXZ\x00 and more"), api.CodeUnsupported, "xz -dc"},
		{tarOf(dir("etc"), file("../f", "")), api.CodeInvalidImage, "lead out"},
		{sparseTar(), api.CodeTooLarge, "unpacks to over"},
		{several.Bytes(), api.CodeInvalidRequest, "several images"},
		{old(symlink("a/layer.tar", "/etc/passwd")), api.CodeInvalidImage, "lacks its file"},
		{old(file("a/layer.tar", string(tarOf(file("f", "changed"))))), api.CodeInvalidImage, "diff id"},
		{tarOf(file("manifest.json", strings.Repeat(" ", maxDocument+1))), api.CodeTooLarge, "over 4 MiB"},
	} {
		_, err := importBytes(t, s, "plain", c.archive)
		wantRefusal(t, err, c.code, c.want)
	}
	if got := contentOf(t, s, must(s.Get("plain"))); got != one || onDisk(s) != before {
		t.Errorf("after the refusals the image has %q, and the store %d files for %d", got, onDisk(s), before)
	}
}

func TestAnExportIsReadByOthers(t *testing.T) {
	s := newStore(t)
	base := must(importBytes(t, s, "base", tarOf(file("f", "1"))))
	image := must(s.Derive(t.Context(), base.Digest, "mine", SourceCommit, bytes.NewReader(tarOf(file(".wh.f", "")))))
	var out bytes.Buffer
	succeed(t, must(s.Export(t.Context(), "mine"))(&out))
	tag := must(name.NewTag("mine"))
	succeed(t, validate.Image(must(tarball.Image(opening(out.Bytes()), &tag))))
	fresh := newStore(t)
	if again := must(importBytes(t, fresh, "again", out.Bytes())); again.Digest != image.Digest || contentOf(t, fresh, again) != "f:644=1 | -f" {
		t.Errorf("exported %+v, and imported %+v", image, again)
	}
}

func TestContentStaysWhileItIsNeeded(t *testing.T) {
	s, users := newStore(t), map[string][]string{}
	s.InUse = func(digest string) []string { return users[digest] }
	first := must(importBytes(t, s, "a", tarOf(file("f", "1"))))
	must(importBytes(t, s, "b", tarOf(file("f", "1"))))
	if s.Bytes() != first.Bytes || onDisk(s) != 3 {
		t.Errorf("one image under two names takes %d bytes in %d files", s.Bytes(), onDisk(s))
	}
	users[first.Digest] = []string{"work"}
	succeed(t, s.Remove(t.Context(), "b"))
	wantRefusal(t, s.Remove(t.Context(), "a"), api.CodeConflict, "work")
	second := must(importBytes(t, s, "a", tarOf(file("f", "2"))))

	succeed(t, os.WriteFile(filepath.Join(s.scratch(), "left-by-a-crash"), nil, 0o600))
	s = &Store{Dir: s.Dir, DB: s.DB, Arch: s.Arch, InUse: s.InUse}
	succeed(t, s.Collect())
	release := must(s.Hold(first.Digest))
	clear(users)
	succeed(t, s.Collect())
	if got := contentOf(t, s, must(s.ByDigest(first.Digest))); got != "f:644=1" || len(must(s.List())) != 1 {
		t.Errorf("the image that lost its name has %q", got)
	}
	release()
	if succeed(t, s.Collect()); onDisk(s) != 3 || s.Bytes() != second.Bytes {
		t.Errorf("%d files are left", onDisk(s))
	}

	layer := must(s.Layer(second.Layers[0]))
	succeed(t, os.WriteFile(s.path(layer.Blob), make([]byte, layer.Stored), 0o600))
	wantRefusal(t, s.Walk(t.Context(), layer.DiffID, nil), api.CodeInvalidImage, "damaged")
	if got := contentOf(t, s, must(importBytes(t, s, "a", tarOf(file("f", "2"))))); got != "f:644=2" {
		t.Errorf("once mended it has %q", got)
	}

	succeed(t, s.DB.PutImage(t.Context(), db.PutImageParams{Name: "a", Record: []byte(`{"v": 2}`)}))
	s = &Store{Dir: s.Dir, DB: s.DB}
	if wantRefusal(t, s.Collect(), api.CodeUnsupported, "newer"); onDisk(s) != 3 {
		t.Error("a newer Draftbox's blobs were collected")
	}
}
