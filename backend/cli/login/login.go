// Package login has the user's system start the manager at each login. It only
// writes an entry, and talks to no service manager.
package login

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// Entry says how to start one home's manager.
type Entry struct {
	// Program is the absolute path of draftbox.
	Program string
	Env     map[string]string
}

// name differs for each DRAFTBOX_HOME, so that two never interfere.
func (e Entry) name() string {
	if home := e.Env[paths.HomeVar]; home != "" {
		return fmt.Sprintf("draftbox-%.4x", sha256.Sum256([]byte(home)))
	}
	return "draftbox"
}

// Enable writes the entry, and returns where.
func (e Entry) Enable() (string, error) {
	for _, text := range slices.AppendSeq([]string{e.Program}, maps.Values(e.Env)) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return "", api.Errorf(api.CodeInvalidRequest, "a login entry cannot hold %.200q", text).Hintf("Rename that folder: use UTF-8, with no control character.")
		}
	}
	where, err := e.enable()
	return where, failed(err)
}

// Disable removes the entry, and reports whether there was one.
func (e Entry) Disable() (bool, error) {
	found, err := e.disable()
	return found, failed(err)
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.CodeUnavailable, "the login entry cannot be changed: %v", err).Hintf("Put that right, or have your system run `draftbox serve` in another way.")
}
