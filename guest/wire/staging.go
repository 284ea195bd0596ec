package wire

import (
	"crypto/rand"
	"strings"
)

const (
	stagingPrefix  = ".draftbox-copy-"
	stagingLetters = 12
)

// StagingName returns a name for a file that is not yet whole.
func StagingName() string { return stagingPrefix + rand.Text()[:stagingLetters] }

// IsStagingName reports whether [StagingName] could have made a name.
func IsStagingName(name string) bool {
	letters, ok := strings.CutPrefix(name, stagingPrefix)
	return ok && len(letters) == stagingLetters && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
