package image

import (
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The annotations that name an image in a layout.
const (
	fullNameKey = "io.containerd.image.name"
	refNameKey  = "org.opencontainers.image.ref.name"
)

// saved is one image of a `docker save` file.
type saved struct {
	Config   string
	RepoTags []string
	Layers   []string
}

func blobName(digest v1.Hash) string { return "blobs/" + digest.Algorithm + "/" + digest.Hex }

// take prefers the OCI layout, which newer `docker save` files are too.
func (b *bundle) take(j *job, limit int64) (candidate, error) {
	var index document
	if b.has(layoutFile) {
		if err := b.decode(indexFile, &index); err != nil {
			return candidate{}, err
		}
	}
	if len(index.Manifests) == 0 && b.has(savedFile) {
		return b.takeSaved(j, limit)
	}
	open := func(d v1.Descriptor) (io.ReadCloser, error) {
		content, err := b.open(blobName(d.Digest))
		return io.NopCloser(content), err
	}
	pick := func(manifests []v1.Descriptor) (v1.Descriptor, error) { return b.pick(j, manifests) }
	first, err := pick(index.Manifests)
	if err != nil {
		return candidate{}, err
	}
	raw, err := readDocument(open, first)
	if err == nil {
		raw, err = descend(raw, open, pick)
	}
	if err != nil {
		return candidate{}, err
	}
	return j.take(SourceImport, raw, open, nil)
}

// pick takes the only image that is there, else the one of the job's name, else that for the default machine.
func (b *bundle) pick(j *job, manifests []v1.Descriptor) (v1.Descriptor, error) {
	manifests = slices.DeleteFunc(manifests, func(m v1.Descriptor) bool {
		return isAttestation(m) || m.Annotations["io.containerd.manifest.subject"] != "" || !b.has(blobName(m.Digest))
	})
	if len(manifests) == 0 {
		return v1.Descriptor{}, errInvalid("the OCI layout holds no image")
	}
	manifests, names := narrow(j.name, manifests, func(m v1.Descriptor) []string {
		return []string{m.Annotations[fullNameKey], m.Annotations[refNameKey]}
	})
	if !slices.ContainsFunc(manifests, func(m v1.Descriptor) bool { return m.Digest != manifests[0].Digest }) {
		return manifests[0], nil
	}
	want := v1.Platform{OS: "linux", Architecture: j.Arch()}
	chosen, err := choose(j.name, manifests, want)
	if err == nil && slices.ContainsFunc(manifests, func(m v1.Descriptor) bool {
		return m.Digest != chosen.Digest && (m.Platform == nil || chosen.Platform == nil || m.Platform.Equals(*chosen.Platform))
	}) {
		err = errSeveral(names)
	}
	return chosen, err
}

// narrow returns those that have the name or its tag, or else all. It lists the names that there are.
func narrow[T any](name string, all []T, namesOf func(T) []string) (named []T, names []string) {
	for _, one := range all[:min(len(all), maxMembers)] {
		matches := false
		for _, other := range namesOf(one) {
			canonical, _ := Canonical(other)
			matches = matches || canonical == name || strings.HasSuffix(name, ":"+other)
			if other != "" && len(names) < maxManifests {
				names = append(names, other)
			}
		}
		if matches {
			named = append(named, one)
		}
	}
	if named == nil {
		return all, names
	}
	return named, names
}

func errSeveral(names []string) error {
	return api.Errorf(api.CodeInvalidRequest, "the archive holds several images: %.600q", names).Hintf("Import it under the name of the one that you want, or save that one alone.")
}

func (b *bundle) takeSaved(j *job, limit int64) (c candidate, err error) {
	var all []saved
	if err := b.decode(savedFile, &all); err != nil {
		return c, err
	}
	all, names := narrow(j.name, all, func(s saved) []string { return s.RepoTags })
	switch {
	case len(all) == 0:
		return c, errInvalid("the archive's %s lists no image", savedFile)
	case len(all) > 1:
		return c, errSeveral(names)
	case len(all[0].Layers) > maxLayers:
		return c, errTooLarge("the image has over %d layers", maxLayers)
	}
	c.source = SourceImport
	if c.config, err = b.read(all[0].Config); err != nil {
		return c, err
	}
	// By offset, since many names can lead to one member.
	stored := map[int64]v1.Descriptor{}
	for _, name := range all[0].Layers {
		content, err := b.open(name)
		if err != nil {
			return c, err
		}
		_, offset, _ := content.Outer()
		if _, ok := stored[offset]; !ok {
			if stored[offset], err = j.putLayer(content, limit); err != nil {
				return c, err
			}
		}
		c.layers = append(c.layers, stored[offset])
	}
	return c, nil
}
