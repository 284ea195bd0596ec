package image

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// parallelBlobs is how many layers travel at once.
const parallelBlobs = 3

// opener reads a blob of a registry or an OCI layout.
type opener func(v1.Descriptor) (io.ReadCloser, error)

// document is a manifest or an index.
type document struct {
	v1.Manifest
	Manifests []v1.Descriptor `json:"manifests"`
}

func parseDocument(raw []byte) (d document, _ error) {
	if err := json.Unmarshal(raw, &d); err != nil {
		return d, errInvalid("the image's manifest is not valid: %.200v", err)
	}
	if d.SchemaVersion == 1 {
		return d, api.Errorf(api.CodeUnsupported, "the image has Docker's first kind of manifest, which is obsolete").Hintf("Use a newer tag.")
	}
	return d, nil
}

func checkDescriptor(d v1.Descriptor, limit int64) error {
	if !isDigest(d.Digest.String()) || d.Size < 0 {
		return errInvalid("the image names a blob by %.100q, and not by a SHA-256 digest and a size", d.Digest)
	}
	if d.Size > limit {
		return errTooLarge("a part of the image has %s, where the limit is %s", wire.Size(d.Size), wire.Size(limit))
	}
	return nil
}

// readDocument reads a manifest or a config, and checks its digest.
func readDocument(open opener, d v1.Descriptor) ([]byte, error) {
	if err := checkDescriptor(d, maxDocument); err != nil {
		return nil, err
	}
	content, err := open(d)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	raw := make([]byte, d.Size)
	if _, err := io.ReadFull(content, raw); err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(raw)) != d.Digest.Hex {
		return nil, errMismatch(d.Digest.String())
	}
	return raw, nil
}

// take stores the image of one manifest. Unless want is nil, it must be for that platform.
func (j *job) take(source string, raw []byte, open opener, want *v1.Platform) (c candidate, _ error) {
	manifest, err := parseDocument(raw)
	if err != nil {
		return c, err
	}
	if kind := manifest.Config.MediaType; kind != types.OCIConfigJSON && kind != types.DockerConfigJSON {
		return c, api.Errorf(api.CodeUnsupported, "%s is not an image: its config is a %.100q", j.name, kind).Hintf("Name a container image.")
	}
	if len(manifest.Layers) > maxLayers {
		return c, errTooLarge("the image has over %d layers", maxLayers)
	}
	c = candidate{source: source, layers: manifest.Layers}
	if manifest.Config.MediaType == types.OCIConfigJSON && manifest.MediaType != types.DockerManifestSchema2 {
		c.manifest = raw
	}
	if c.config, err = readDocument(open, manifest.Config); err != nil {
		return c, err
	}
	config, err := parseConfig(c.config)
	if err != nil {
		return c, err
	}
	if has := (v1.Platform{OS: "linux", Architecture: config.Architecture, Variant: config.Variant}); want != nil && has.Architecture != "" && !suits(has, *want) {
		return c, errPlatform(j.name, *want, []string{has.String()})
	}
	var total, needed int64
	var missing []v1.Descriptor
	sizes := map[v1.Hash]int64{}
	for _, layer := range c.layers {
		if size, seen := sizes[layer.Digest]; seen && size == layer.Size {
			continue
		} else if seen {
			return c, errMismatch(layer.Digest.String())
		}
		if err := checkDescriptor(layer, maxBytes-total); err != nil {
			return c, err
		}
		if total, sizes[layer.Digest] = total+layer.Size, layer.Size; !j.keep(layer.Digest.String(), layer.Size) {
			missing, needed = append(missing, layer), needed+layer.Size
		}
	}
	if c.allowance = growth(total); needed > 0 {
		if err := j.room(needed); err != nil {
			return c, err
		}
	}
	j.done.Store(0)
	j.total.Store(needed)
	fetches, failed := errgroup.WithContext(j.ctx)
	fetches.SetLimit(parallelBlobs)
	for _, layer := range missing {
		fetches.Go(func() error { return j.fetch(failed, open, layer) })
	}
	return c, fetches.Wait()
}

func canonicalArch(arch string) string {
	switch arch {
	case "x86_64", "x86-64", "x64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return arch
}

// parsePlatform takes [linux/]ARCH[/VARIANT].
func parsePlatform(text string) (v1.Platform, error) {
	arch, variant, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "linux/"), "/")
	known := []string{"amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "mips64le", "loong64"}
	if arch = canonicalArch(arch); !slices.Contains(known, arch) || len(variant) > 10 || strings.Trim(variant, "v0123456789.") != "" {
		return v1.Platform{}, api.Errorf(api.CodeInvalidRequest, "%.60q is not a platform of Linux", text).Hintf("Write one such as linux/amd64 or linux/arm64.")
	}
	return v1.Platform{OS: "linux", Architecture: arch, Variant: variant}, nil
}

// baseVariant is the one that every processor of an architecture has, or "".
func baseVariant(p v1.Platform) string {
	if arch := canonicalArch(p.Architecture); arch == "amd64" && p.Variant == "v1" || arch == "arm64" && p.Variant == "v8" {
		return ""
	}
	return p.Variant
}

func suits(has, want v1.Platform) bool {
	return has.OS == want.OS && canonicalArch(has.Architecture) == want.Architecture && (want.Variant == "" || baseVariant(has) == baseVariant(want))
}

// choose returns the manifest for a platform, and of its variants the plainest.
func choose(name string, manifests []v1.Descriptor, want v1.Platform) (v1.Descriptor, error) {
	var there []string
	var best *v1.Descriptor
	for i, m := range manifests {
		if m.Platform != nil && suits(*m.Platform, want) && (best == nil || baseVariant(*m.Platform) < baseVariant(*best.Platform)) {
			best = &manifests[i]
		} else if m.Platform != nil && !isAttestation(m) && len(there) < maxManifests && !slices.Contains(there, m.Platform.String()) {
			there = append(there, m.Platform.String())
		}
	}
	if best != nil {
		return *best, nil
	}
	// Its own config will tell.
	if i := slices.IndexFunc(manifests, func(m v1.Descriptor) bool { return m.Platform == nil }); i >= 0 && len(there) == 0 {
		return manifests[i], nil
	}
	return v1.Descriptor{}, errPlatform(name, want, there)
}

func isAttestation(m v1.Descriptor) bool { return m.Platform != nil && m.Platform.OS == "unknown" }

func errPlatform(name string, want v1.Platform, there []string) error {
	return api.Errorf(api.CodeUnsupported, "image %s is not made for %s, only for %.600q", name, want.String(), there).
		Hintf("Use a tag that is, or pull another platform with `draftbox image pull --platform PLATFORM REF`.")
}

// descend goes from an index down to the manifest that pick chooses.
func descend(raw []byte, open opener, pick func([]v1.Descriptor) (v1.Descriptor, error)) ([]byte, error) {
	const deepest = 4
	for range deepest {
		d, err := parseDocument(raw)
		if err != nil || d.Manifests == nil {
			return raw, err
		}
		chosen, err := pick(d.Manifests)
		if err == nil {
			raw, err = readDocument(open, chosen)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errInvalid("the image's indexes are nested %d deep or more", deepest)
}
