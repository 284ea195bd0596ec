package image

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// A candidate is an image whose layers are stored, and not yet checked.
type candidate struct {
	source string
	config []byte
	layers []v1.Descriptor
	// manifest is kept if it is OCI's, and with it the digest. It may be nil.
	manifest []byte
	// allowance is what its unchecked layers may unpack to.
	allowance int64
	// checked holds, by blob, the layers that need no second reading.
	checked map[string]Layer
}

func parseConfig(raw []byte) (config v1.ConfigFile, _ error) {
	if err := json.Unmarshal(raw, &config); err != nil {
		return config, errInvalid("the image's config is not valid: %.200v", err)
	}
	if config.OS != "linux" && config.OS != "" {
		return config, api.Errorf(api.CodeUnsupported, "the image is for %.40q", config.OS).Hintf("Use an image for Linux.")
	}
	c := config.Config
	for _, text := range slices.Concat(c.Env, c.Entrypoint, c.Cmd, []string{c.WorkingDir, c.User}) {
		if strings.ContainsRune(text, 0) {
			return config, errInvalid("the image's config has a NUL in %.100q", text)
		}
	}
	if platform := config.Architecture + config.Variant; len(platform) > 40 || strings.Trim(platform, "abcdefghijklmnopqrstuvwxyz0123456789._") != "" {
		return config, errInvalid("the image's architecture, %.40q, is not valid", platform)
	}
	return config, nil
}

// admit checks every layer against the config, and only then gives the image the job's name.
func (j *job) admit(c candidate) (Image, error) {
	config, err := parseConfig(c.config)
	if err != nil {
		return Image{}, err
	}
	if len(c.layers) > maxLayers {
		return Image{}, errTooLarge("the image has over %d layers", maxLayers)
	}
	if len(c.layers) == 0 || len(c.layers) != len(config.RootFS.DiffIDs) {
		return Image{}, errInvalid("the image has %d layers, and its config lists %d", len(c.layers), len(config.RootFS.DiffIDs))
	}
	r := record{Format: recordFormat, Image: Image{
		Name: j.name, Arch: canonicalArch(config.Architecture), Variant: config.Variant, Source: c.source, CreatedAt: time.Now().UTC(),
		Env: config.Config.Env, Entrypoint: config.Config.Entrypoint, Cmd: config.Config.Cmd, WorkingDir: config.Config.WorkingDir, User: config.Config.User,
	}}
	if r.Arch == "" {
		r.Arch = j.Arch()
	}
	for i, blob := range c.layers {
		layer, _, err := j.check(&c, blob)
		if err != nil {
			return Image{}, err
		}
		if layer.DiffID != config.RootFS.DiffIDs[i].String() {
			return Image{}, errInvalid("layer %d of the image does not match the diff id in its config", i+1)
		}
		r.Content, r.Layers, r.Bytes = append(r.Content, layer), append(r.Layers, layer.DiffID), r.Bytes+layer.Stored
	}
	if r.Digest, r.Config, err = j.putDocuments(c); err != nil {
		return Image{}, err
	}
	if j.written.Load() > 0 {
		err = j.room(0)
	}
	if err = cmp.Or(err, j.syncFolders(), j.ctx.Err()); err != nil {
		return Image{}, err
	}
	if old, err := j.Get(j.name); err == nil && old.Digest == r.Digest {
		return old, nil
	}
	if err := j.rename(j.name, &r); err != nil {
		return Image{}, err
	}
	j.loose.Add(-j.written.Swap(0))
	j.changed(j.ctx, api.EventImageAdded, r.Image)
	return r.Image, nil
}

// check reads a layer, unless that was done before. Only then does it know the architecture.
func (j *job) check(c *candidate, blob v1.Descriptor) (_ Layer, arch string, _ error) {
	digest := blob.Digest.String()
	if layer, ok := c.checked[digest]; ok {
		return layer, "", nil
	}
	layer, release, err := j.holdLayer(func(l Layer) bool { return l.Blob == digest })
	release()
	if err == nil && c.config != nil {
		return layer, "", nil
	}
	file, err := j.open(digest)
	if err != nil {
		return layer, "", err
	}
	defer file.Close()
	found, err := survey(j.ctx, file, c.allowance)
	if err != nil {
		return layer, "", err
	}
	if c.checked == nil {
		c.checked = map[string]Layer{}
	}
	c.allowance -= found.cost
	c.checked[digest] = Layer{DiffID: found.diffID, Blob: digest, Stored: blob.Size, Bytes: found.bytes, Entries: found.nodes}
	return c.checked[digest], found.arch, nil
}

func (j *job) putDocuments(c candidate) (manifestDigest, configDigest string, _ error) {
	config, err := j.putBytes(c.config)
	if err != nil {
		return "", "", err
	}
	config.MediaType = types.OCIConfigJSON
	manifest, kept := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: config}, c.manifest != nil
	for _, blob := range c.layers {
		file, err := j.open(blob.Digest.String())
		if err != nil {
			return "", "", err
		}
		kind := packingAt(file).mediaType()
		file.Close()
		if kind == "" {
			return "", "", errInvalid("a layer is compressed in a way that OCI does not allow")
		}
		kept = kept && kind == blob.MediaType && len(blob.URLs) == 0
		manifest.Layers = append(manifest.Layers, v1.Descriptor{MediaType: kind, Digest: blob.Digest, Size: blob.Size})
	}
	if !kept {
		if c.manifest, err = json.Marshal(manifest); err != nil {
			return "", "", err
		}
	}
	stored, err := j.putBytes(c.manifest)
	return stored.Digest.String(), config.Digest.String(), err
}

// putTar stores a plain tar, compressed.
func (j *job) putTar(content io.Reader) (v1.Descriptor, error) {
	return j.put("", func(w io.Writer) error {
		packer, err := gzip.NewWriterLevel(w, 2)
		if err == nil {
			_, err = io.Copy(packer, content)
		}
		if err != nil {
			return err
		}
		return packer.Close()
	})
}

// Derive makes an image of another and one more layer, a plain tar with
// [WhiteoutPrefix] and [OpaqueMarker]. With baseDigest "" that is its only one.
func (s *Store) Derive(ctx context.Context, baseDigest, name, source string, layerTar io.Reader) (Image, error) {
	_, name, err := parseTag(name)
	if err != nil {
		return Image{}, err
	}
	j, err := s.begin(ctx, name, "")
	if err != nil {
		return Image{}, err
	}
	defer j.end()
	c, config := candidate{source: source, checked: map[string]Layer{}}, v1.ConfigFile{OS: "linux"}
	if baseDigest != "" {
		base, release, err := s.hold(baseDigest)
		defer release()
		if err != nil {
			return Image{}, err
		}
		raw, err := s.read(base.Config)
		if err == nil {
			config, err = parseConfig(raw)
		}
		if err != nil {
			return Image{}, err
		}
		now := v1.Time{Time: time.Now().UTC()}
		if config.Created, config.Architecture = now, base.Arch; len(config.History) > 0 {
			config.History = append(config.History, v1.History{Created: now, CreatedBy: "draftbox " + source})
		}
		for _, layer := range base.Content {
			c.layers, c.checked[layer.Blob] = append(c.layers, v1.Descriptor{Digest: hashOf(layer.Blob), Size: layer.Stored}), layer
		}
	}
	top, err := j.putTar(j.counted(layerTar))
	if err != nil {
		return Image{}, err
	}
	c.allowance = growth(j.done.Load())
	return j.admitOnTop(c, config, top)
}

// admitOnTop adds a layer to a candidate and its config.
func (j *job) admitOnTop(c candidate, config v1.ConfigFile, top v1.Descriptor) (Image, error) {
	layer, arch, err := j.check(&c, top)
	if err != nil {
		return Image{}, err
	}
	if layer.Entries == 0 && c.source == SourceImport {
		return Image{}, errInvalid("the archive is empty").Hintf("Check the command that made it.")
	}
	if config.Architecture = cmp.Or(config.Architecture, arch); config.Architecture == "" {
		config.Architecture = j.Arch()
	}
	config.RootFS = v1.RootFS{Type: "layers", DiffIDs: append(config.RootFS.DiffIDs, hashOf(layer.DiffID))}
	c.layers = append(c.layers, top)
	if c.config, err = json.Marshal(config); err != nil {
		return Image{}, err
	}
	return j.admit(c)
}

// hashOf is for a digest of our own.
func hashOf(digest string) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: strings.TrimPrefix(digest, "sha256:")}
}
