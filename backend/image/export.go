package image

import (
	"archive/tar"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Export returns what writes an image as an OCI layout in a tar. That also
// has the manifest.json by which any Docker loads it.
func (s *Store) Export(ctx context.Context, name string) (write func(io.Writer) error, _ error) {
	r, err := s.named(name)
	if err != nil {
		return nil, err
	}
	files, err := s.layoutFiles(r)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		release, err := s.Hold(r.Digest)
		defer release()
		if err != nil {
			return err
		}
		archive := tar.NewWriter(w)
		for _, name := range []string{layoutFile, indexFile, savedFile} {
			if err := addMember(archive, name, int64(len(files[name])), strings.NewReader(files[name])); err != nil {
				return err
			}
		}
		for _, dir := range []string{"blobs/", "blobs/sha256/"} {
			if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}); err != nil {
				return err
			}
		}
		written := map[string]bool{}
		for _, digest := range r.blobs() {
			if !written[digest] {
				if err := s.addBlob(ctx, archive, digest); err != nil {
					return err
				}
			}
			written[digest] = true
		}
		return archive.Close()
	}, nil
}

// layoutFiles also finds a lost blob while that can still be said.
func (s *Store) layoutFiles(r record) (map[string]string, error) {
	manifest, err := s.read(r.Digest)
	if err != nil {
		return nil, err
	}
	ref, _, err := parseName(r.Name)
	if err != nil {
		return nil, err
	}
	entry := v1.Descriptor{
		MediaType: types.OCIManifestSchema1, Digest: hashOf(r.Digest), Size: int64(len(manifest)),
		Platform: &v1.Platform{OS: "linux", Architecture: r.Arch, Variant: r.Variant},
	}
	old := saved{Config: blobName(hashOf(r.Config))}
	if tag, ok := ref.(name.Tag); ok {
		// Docker knows its own registry without the first label.
		full := tag.Name()
		if tag.RegistryStr() == name.DefaultRegistry {
			_, full, _ = strings.Cut(full, ".")
		}
		entry.Annotations = map[string]string{fullNameKey: full, refNameKey: tag.TagStr()}
		old.RepoTags = []string{strings.TrimSuffix(r.Name, ":"+tag.TagStr()) + ":" + tag.TagStr()}
	}
	for _, layer := range r.Content {
		if _, err := os.Stat(s.path(layer.Blob)); err != nil {
			return nil, errLost(layer.Blob)
		}
		old.Layers = append(old.Layers, blobName(hashOf(layer.Blob)))
	}
	index, err := json.Marshal(v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{entry}})
	if err != nil {
		return nil, err
	}
	list, err := json.Marshal([]saved{old})
	return map[string]string{layoutFile: `{"imageLayoutVersion":"1.0.0"}`, indexFile: string(index), savedFile: string(list)}, err
}

func (s *Store) addBlob(ctx context.Context, archive *tar.Writer, digest string) error {
	file, err := s.open(digest)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return addMember(archive, blobName(hashOf(digest)), info.Size(), &meter{ctx: ctx, from: file, limit: maxBytes})
}

func addMember(archive *tar.Writer, name string, size int64, content io.Reader) error {
	err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: size})
	if err == nil {
		_, err = io.Copy(archive, content)
	}
	return err
}
