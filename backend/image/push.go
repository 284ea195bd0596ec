package image

import (
	"cmp"
	"context"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Push sends an image to a registry as OCI, and returns it under the name that it has there. To is by default its own.
func (s *Store) Push(ctx context.Context, name, to string) (Image, error) {
	r, err := s.named(name)
	if err != nil {
		return Image{}, err
	}
	ref, to, err := parseTag(cmp.Or(to, r.Name))
	if err != nil {
		return Image{}, err
	}
	if !strings.Contains(to, "/") {
		return Image{}, api.Errorf(api.CodeInvalidRequest, "%s names no registry or account to push to", to).
			Hintf("Say where: `draftbox image push %s REGISTRY/ACCOUNT/NAME:TAG`.", r.Name)
	}
	release, err := s.Hold(r.Digest)
	defer release()
	if err != nil {
		return Image{}, err
	}
	j, err := s.begin(ctx, r.Name, "push")
	if err != nil {
		return Image{}, err
	}
	defer j.end()
	// Before the job's end, which collects an image that was removed meanwhile.
	defer release()
	j.total.Store(r.Bytes)
	image, err := partial.CompressedToImage(outgoing{j, r})
	if err != nil {
		return Image{}, err
	}
	there := dial(ctx, ref, to, "push")
	defer there.close()
	if err := remote.Write(ref, image, there.options...); err != nil {
		return Image{}, there.explain(ctx, err)
	}
	r.Name = to
	return r.Image, nil
}

// outgoing is a stored image as the library reads one.
type outgoing struct {
	job    *job
	record record
}

func (o outgoing) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (o outgoing) RawManifest() ([]byte, error) { return o.job.read(o.record.Digest) }

func (o outgoing) RawConfigFile() ([]byte, error) { return o.job.read(o.record.Config) }

func (o outgoing) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	d, err := partial.BlobDescriptor(manifestOf{o}, digest)
	if err != nil {
		return nil, err
	}
	return outgoingLayer{o.job, *d}, nil
}

type manifestOf struct{ outgoing }

func (m manifestOf) Manifest() (*v1.Manifest, error) { return partial.Manifest(m.outgoing) }

type outgoingLayer struct {
	job  *job
	blob v1.Descriptor
}

func (l outgoingLayer) Digest() (v1.Hash, error) { return l.blob.Digest, nil }

func (l outgoingLayer) Size() (int64, error) { return l.blob.Size, nil }

func (l outgoingLayer) MediaType() (types.MediaType, error) { return l.blob.MediaType, nil }

func (l outgoingLayer) Compressed() (io.ReadCloser, error) {
	file, err := l.job.open(l.blob.Digest.String())
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{l.job.counted(file), file}, nil
}
