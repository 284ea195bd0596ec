package image

import (
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxName = 400

var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	const host, part = `([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:[0-9]+)?`, `[a-z0-9]+([._-]+[a-z0-9]+)*`
	return regexp.MustCompile(`^(` + host + `/)?` + part + `(/` + part + `)*(:\w[\w.-]*)?(@sha256:[0-9a-f]+)?$`)
})

// Canonical returns the one spelling under which a name is stored, which is
// its shortest: without the default registry, "library/" and ":latest".
func Canonical(text string) (string, error) {
	_, canonical, err := parseName(text)
	return canonical, err
}

func parseName(text string) (_ name.Reference, canonical string, _ error) {
	spelt := strings.TrimPrefix(strings.TrimSpace(text), "docker://")
	// Only a tag has a case.
	last := strings.LastIndexByte(spelt, '/') + 1
	end := last + strings.IndexAny(spelt[last:]+":", ":@")
	spelt = strings.ToLower(spelt[:end]) + spelt[end:]
	ref, err := name.ParseReference(spelt)
	if err != nil || len(spelt) > maxName || !referencePattern().MatchString(spelt) {
		return nil, "", api.Errorf(api.CodeInvalidRequest, "%.100q is not an image's name", text).
			Hintf("Write [REGISTRY/]NAME[:TAG] or NAME@sha256:DIGEST, such as debian:12, in letters, digits, dots, - and _.")
	}
	canonical = ref.Context().Name()
	if path, ok := strings.CutPrefix(canonical, name.DefaultRegistry+"/"); ok {
		if bare, ok := strings.CutPrefix(path, "library/"); ok && !strings.Contains(bare, "/") {
			path = bare
		}
		// Its first part must not come to read as a registry.
		if short, err := name.NewRepository(path); err == nil && short.Name() == canonical {
			canonical = path
		}
	}
	if _, pinned := ref.(name.Digest); pinned {
		canonical += "@" + ref.Identifier()
	} else if ref.Identifier() != name.DefaultTag {
		canonical += ":" + ref.Identifier()
	}
	if canonical == api.HostImage {
		return nil, "", api.Errorf(api.CodeInvalidRequest, "the name %s stands for the machine's own system folders", api.HostImage).Hintf("Choose another name.")
	}
	return ref, canonical, nil
}

// parseTag is for a name that an image is given.
func parseTag(text string) (name.Reference, string, error) {
	ref, canonical, err := parseName(text)
	if strings.Contains(canonical, "@") {
		err = api.Errorf(api.CodeInvalidRequest, "an image cannot be given a digest, as in %s", canonical).Hintf("Write NAME or NAME:TAG.")
	}
	return ref, canonical, err
}

func isDigest(text string) bool {
	hex, ok := strings.CutPrefix(text, "sha256:")
	return ok && len(hex) == 64 && strings.Trim(hex, "0123456789abcdef") == ""
}
