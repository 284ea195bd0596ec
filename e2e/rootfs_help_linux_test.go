package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// rootfsTool returns a file that build/rootfs.sh has made.
func rootfsTool(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "build", "tools", "rootfs", name))
	if err != nil {
		t.Fatalf("%v: run build/rootfs.sh, as `make test` does", err)
	}
	return string(content)
}

// rootfsTar packs files that anyone may run. A name that ends in / is a folder,
// content that starts with "-> " is a link, and with "=> " a hard link.
func rootfsTar(files map[string]string) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		h, content := tar.Header{Name: path, Mode: 0o755, Typeflag: tar.TypeReg}, files[path]
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			h.Typeflag, h.Linkname, content = tar.TypeSymlink, target, ""
		} else if target, ok := strings.CutPrefix(content, "=> "); ok {
			h.Typeflag, h.Linkname, content = tar.TypeLink, target, ""
		} else if strings.HasSuffix(path, "/") {
			h.Typeflag = tar.TypeDir
		}
		h.Size = int64(len(content))
		egressMust(0, archive.WriteHeader(&h))
		egressMust(io.WriteString(archive, content))
	}
	egressMust(0, archive.Close())
	return packed.Bytes()
}

// rootfsImport stores an image by way of a `docker save` file.
func rootfsImport(w *harness.World, as, arch string, config v1.Config, layers ...map[string]string) {
	image := egressMust(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}}))
	for _, files := range layers {
		packed := rootfsTar(files)
		layer := egressMust(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }))
		image = egressMust(mutate.AppendLayers(image, layer))
	}
	var saved bytes.Buffer
	egressMust(0, tarball.Write(egressMust(name.NewTag(as)), image, &saved))
	w.MustDraftbox("image", "import", w.Write(filepath.Join(w.Dir, as+".tar"), saved.String()), as)
}

// rootfsRepository serves one package, which does what takes root elsewhere, and returns its port.
func rootfsRepository(t *testing.T, w *harness.World) string {
	const control = "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: Test <test@example.com>\nDescription: Greets\n"
	dir := filepath.Join(w.Dir, "greeter")
	for path, content := range map[string]string{
		"DEBIAN/control": control, "usr/bin/greet": "#!/bin/sh\ncat /usr/share/greeter/words\n", "usr/share/greeter/words": "hello\n",
		"DEBIAN/postinst": "#!/bin/sh -e\nadduser --system --group --home /var/lib/greeter greeter\nchown greeter:greeter /var/lib/greeter\nchmod 2750 /var/lib/greeter\n",
	} {
		w.Write(filepath.Join(dir, path), content)
	}
	w.Shell(`chmod -R go+rX .; chmod 755 DEBIAN/postinst; chmod 4755 usr/bin/greet; chmod 444 usr/share/greeter/words
		dpkg-deb -Zgzip --root-owner-group --build . ../greeter.deb`).In(dir).Must()
	deb := w.Read(dir + ".deb")
	files := map[string]string{
		"greeter.deb": deb,
		"Packages":    fmt.Sprintf("%sFilename: ./greeter.deb\nSize: %d\nSHA256: %x\n", control, len(deb), sha256.Sum256([]byte(deb))),
	}
	return egressHTTP(t, func(out http.ResponseWriter, r *http.Request) {
		if content, ok := files[filepath.Base(r.URL.Path)]; ok {
			_, _ = io.WriteString(out, content)
		} else {
			http.NotFound(out, r)
		}
	})
}

// rootfsSandbox makes a sandbox that can be committed, on an image with no programs.
func rootfsSandbox(w *harness.World, name string) {
	w.MustDraftbox("image", "import", w.Write(filepath.Join(w.Dir, name+".tar"), string(rootfsTar(map[string]string{name: ""}))), name)
	w.MustDraftbox("create", "--name", name, "--image", name, "--no-project")
}

// rootfsNoPull is a registry that nobody may ask.
func rootfsNoPull(t *testing.T) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the registry was asked for %s", r.URL) }
}
