package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// itemsOf reads a line for each entry: its type as in a tar, its name, a tab, and its content or target.
// A tar's checksums would keep a fuzzer from nearly all of these.
func itemsOf(lines string) (items []item) {
	for line := range strings.SplitSeq(lines, "\n") {
		if line == "" {
			continue
		}
		name, rest, _ := strings.Cut(line[1:], "\t")
		next := other(line[0], name, rest)
		if line[0] == tar.TypeReg {
			next = file(name, rest)
		}
		if tar.NewWriter(io.Discard).WriteHeader(&next.Header) == nil {
			items = append(items, next)
		}
	}
	return items
}

func wantCoded(t *testing.T, err error) {
	for _, code := range []api.Code{api.CodeInvalidImage, api.CodeTooLarge, api.CodeUnsupported, api.CodeInvalidRequest} {
		if api.IsCode(err, code) {
			wantRefusal(t, err, code, "")
			return
		}
	}
	t.Errorf("a refusal without a code: %v", err)
}

// FuzzLayerEntries is [FuzzLayer] for tars that are well formed.
func FuzzLayerEntries(f *testing.F) {
	for _, seed := range []string{"5d\n0d/f\t1\n1g\td/f\n2l\t../d\n0l/h\t2", "0d/.wh..wh..opq\n0.wh.d\n2d\t/\n0d/d/f", "2a\tb\n2b\ta\n0a/f", "3null\n1n\tnull\n0../f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		if _, err := readLayer(t, tarOf(itemsOf(lines)...)); err != nil {
			wantCoded(t, err)
		}
	})
}

// FuzzImport takes a whole archive, or its entries. What is imported can be walked and
// exported, and neither a refusal nor a removal leaves a file.
func FuzzImport(f *testing.F) {
	s, layer := newStore(f), tarOf(file("f", "1"))
	sum := func(content string) v1.Hash {
		hash, _, _ := v1.SHA256(strings.NewReader(content))
		return hash
	}
	config := fmt.Sprintf(`{"os": "linux", "architecture": "amd64", "config": {"Env": ["A=1"]}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`, sum(string(layer)))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d}, `+
		`"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": %q, "size": %d}]}`, sum(config), len(config), sum(string(layer)), len(layer))
	for _, seed := range [][]byte{layer, gz(layer), must(zstd.NewWriter(nil)).EncodeAll(layer, nil)} {
		f.Add(seed, false)
	}
	f.Add([]byte("0c.json\t"+config+"\n2l.tar\t"+blobName(sum(string(layer)))+"\n0manifest.json\t"+`[{"Config": "c.json", "RepoTags": ["a:1"], "Layers": ["l.tar"]}]`), true)
	f.Add(fmt.Appendf(nil, "0oci-layout\t{}\n0%s\t%s\n0%s\t%s\n0index.json\t"+`{"manifests": [{"mediaType": "application/vnd.oci.image.manifest.v1+json", "digest": %q, "size": %d}]}`,
		blobName(sum(config)), config, blobName(sum(manifest)), manifest, sum(manifest), len(manifest)), true)
	f.Fuzz(func(t *testing.T, archive []byte, asEntries bool) {
		if asEntries {
			archive = tarOf(append([]item{file(blobName(sum(string(layer))), string(layer))}, itemsOf(string(archive))...)...)
		}
		if image, err := importBytes(t, s, "first", archive); err != nil {
			wantCoded(t, err)
		} else {
			var exported bytes.Buffer
			succeed(t, must(s.Export(t.Context(), "first"))(&exported))
			if again := must(importBytes(t, s, "again", exported.Bytes())); again.Digest != image.Digest || contentOf(t, s, again) != contentOf(t, s, image) {
				t.Errorf("%+v was exported, and came back as %+v", image, again)
			}
			succeed(t, s.Remove(t.Context(), "first"))
			succeed(t, s.Remove(t.Context(), "again"))
		}
		if onDisk(s) != 0 {
			t.Errorf("%d files are left", onDisk(s))
		}
	})
}
