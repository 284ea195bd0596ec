package image

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// sharedPull goes on for as long as anybody waits for it.
type sharedPull struct {
	waiting int
	cancel  context.CancelFunc
	done    chan struct{}
	image   Image
	err     error
}

// Ensure returns the image of that name for an architecture, and pulls it if it is missing.
func (s *Store) Ensure(ctx context.Context, name, arch string) (Image, error) {
	image, err := s.Get(name)
	switch {
	case err == nil && (arch == "" || image.Arch == arch):
		return image, nil
	case err == nil && image.Source != SourcePull:
		return Image{}, api.Errorf(api.CodeUnsupported, "image %s is for %s, and the machine is %s", image.Name, image.Arch, arch).
			Hintf("Import one that was made for linux/%s.", arch)
	case err != nil && !api.IsCode(err, api.CodeNotFound):
		return Image{}, err
	}
	return s.Pull(ctx, name, arch)
}

// Pull gets an image from its registry, less the layers that are stored. Platform may be "".
func (s *Store) Pull(ctx context.Context, text, platform string) (Image, error) {
	ref, canonical, err := parseName(text)
	if err != nil {
		return Image{}, err
	}
	want, err := parsePlatform(cmp.Or(platform, s.Arch()))
	if err == nil {
		err = s.lock()
	}
	if err != nil {
		return Image{}, err
	}
	key := canonical + " " + want.String()
	p := s.pulls[key]
	if p == nil {
		shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
		p = &sharedPull{cancel: cancel, done: make(chan struct{})}
		s.pulls[key] = p
		go func() {
			defer close(p.done)
			p.image, p.err = s.pull(shared, ref, canonical, want)
		}()
	}
	p.waiting++
	s.mu.Unlock()

	var image Image
	select {
	case <-p.done:
		image, err = p.image, p.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.mu.Lock()
	p.waiting--
	last := p.waiting == 0
	if s.pulls[key] == p && (last || ctx.Err() == nil) {
		delete(s.pulls, key)
	}
	s.mu.Unlock()
	if last {
		p.cancel()
		<-p.done
	}
	return image, err
}

func (s *Store) pull(ctx context.Context, ref name.Reference, canonical string, want v1.Platform) (Image, error) {
	j, err := s.begin(ctx, canonical, "pull")
	if err != nil {
		return Image{}, err
	}
	defer j.end()
	r := dial(ctx, ref, canonical, "pull")
	defer r.close()
	c, err := j.download(r, want)
	if err != nil {
		return Image{}, r.explain(ctx, err)
	}
	return j.admit(c)
}

func (j *job) download(r *registry, want v1.Platform) (candidate, error) {
	puller, err := remote.NewPuller(r.options...)
	if err != nil {
		return candidate{}, err
	}
	top, err := puller.Get(j.ctx, r.ref)
	if err != nil {
		return candidate{}, err
	}
	at := func(d v1.Descriptor) name.Digest { return r.ref.Context().Digest(d.Digest.String()) }
	raw, err := descend(top.Manifest, func(d v1.Descriptor) (io.ReadCloser, error) {
		child, err := puller.Get(j.ctx, at(d))
		if err != nil {
			return nil, err
		}
		return io.NopCloser(bytes.NewReader(child.Manifest)), nil
	}, func(manifests []v1.Descriptor) (v1.Descriptor, error) { return choose(j.name, manifests, want) })
	if err != nil {
		return candidate{}, err
	}
	// A layer's own URLs are never followed.
	return j.take(SourcePull, raw, func(d v1.Descriptor) (io.ReadCloser, error) {
		blob, err := puller.Layer(j.ctx, at(d))
		if err != nil {
			return nil, err
		}
		return blob.Compressed()
	}, &want)
}

// fetch stores one layer, or waits for the job that is doing so.
func (j *job) fetch(ctx context.Context, open opener, layer v1.Descriptor) error {
	digest, mine := layer.Digest.String(), make(chan struct{})
	for {
		j.mu.Lock()
		other := j.fetching[digest]
		if other == nil {
			j.fetching[digest] = mine
		}
		j.mu.Unlock()
		if other == nil {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.fetching, digest)
		close(mine)
	}()
	if j.keep(digest, layer.Size) {
		j.done.Add(layer.Size)
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	content, err := open(layer)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = j.put(digest, func(w io.Writer) error {
		_, err := io.CopyN(w, &meter{ctx: ctx, from: content, limit: maxBytes, progress: &j.done}, layer.Size)
		if errors.Is(err, io.EOF) {
			return errMismatch(digest)
		}
		return err
	})
	return err
}
