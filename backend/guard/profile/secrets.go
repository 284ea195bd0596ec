package profile

import (
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// parseSecret returns an entry's one spelling.
func parseSecret(s string) (string, error) {
	given, err := api.ParseGivenSecret(s)
	if err != nil {
		// It is not quoted, since it may be a value.
		return "", badValue("this is not a secret's name").Hintf("write NAME, NAME:file or NAME:env, and store the value with `draftbox secret set NAME`")
	}
	return given.String(), nil
}

// addSecrets keeps one form of each secret: the last.
func addSecrets(base, more []string) []string {
	for _, entry := range more {
		name, _, _ := strings.Cut(entry, ":")
		base = append(slices.DeleteFunc(base, func(old string) bool { return old == name || strings.HasPrefix(old, name+":") }), entry)
	}
	return base
}

// secrets wants the very same form, since a placeholder opens hosts and a real value can leave.
func (w *widenings) secrets(p, ceiling Profile) {
	for _, entry := range p.Secrets {
		if !slices.Contains(ceiling.Secrets, entry) {
			w.addf("secrets has %s", entry)
		}
	}
}
