package profile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/spelling"
)

// maxShown bounds how much of a user's text a message repeats.
const maxShown = 80

// quote makes text from a file safe to print.
func quote(s string) string {
	if len(s) > maxShown {
		s = strings.ToValidUTF8(s[:maxShown], "") + "..."
	}
	return strconv.Quote(s)
}

// badValue starts the error for a value that a flag or a file got wrong.
func badValue(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...)
}

// suggest returns a hint that names the nearest valid spelling, if one is near,
// and then all of them.
func suggest(word string, valid []string) string {
	all := "use one of " + strings.Join(valid, ", ")
	if best := nearest(word, valid); best != "" {
		return fmt.Sprintf("did you mean %q? Otherwise %s", best, all)
	}
	return all
}

// nearest returns the valid word that word most likely stands for, or "".
func nearest(word string, valid []string) string {
	if word == "" || len(word) > maxShown {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", max(2, len(word)/3)+1
	for _, v := range valid {
		d := spelling.Distance(word, strings.ToLower(v))
		// "network" for "net" and "python" for "python-dev" are many edits apart.
		if min(len(word), len(v)) > 1 && (strings.HasPrefix(word, v) || strings.HasPrefix(v, word)) {
			d = min(d, 2)
		}
		if d < least && d < len(word) {
			best, least = v, d
		}
	}
	return best
}

// choice is a closed set of words. Case and surrounding space do not matter.
type choice struct {
	what    string
	words   []string
	aliases map[string]string
}

func (c choice) parse(s string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(s))
	if meant, ok := c.aliases[word]; ok {
		return meant, nil
	}
	for _, w := range c.words {
		if w == word {
			return w, nil
		}
	}
	return "", badValue("%s is not a %s", quote(s), c.what).Hintf("%s", suggest(word, c.words))
}
