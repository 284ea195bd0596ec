package swap

import (
	"bytes"
	"net/http"
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

const keptValues = 64

// forms are the spellings of some values.
type forms [][]byte

func formsOf(value string) (all forms) {
	for _, text := range (mask.Known{}).With(value) {
		all = append(all, []byte(text))
	}
	return all
}

// cover writes stars into masked wherever raw has a form. A mask keeps its length, so Content-Length holds.
func (f forms) cover(masked, raw []byte) {
	for _, form := range f {
		mask.Star(masked, raw, form)
	}
}

func (f forms) maskText(text string) string {
	masked := []byte(text)
	f.cover(masked, []byte(text))
	return string(masked)
}

func (f forms) maskHeader(header http.Header) {
	for name, lines := range header {
		// A header's name loses its case on the way.
		lower := bytes.ToLower([]byte(name))
		if slices.ContainsFunc(f, func(form []byte) bool { return len(form) <= len(lower) && bytes.Contains(lower, bytes.ToLower(form)) }) {
			delete(header, name)
		}
		for i, line := range lines {
			lines[i] = f.maskText(line)
		}
	}
}

// Sent remembers the last values that were sent for one sandbox, since a
// server may show one in its reply to a later request.
type Sent struct {
	mu sync.Mutex
	// values has the one that was last used at its end.
	values []string
	all    forms
}

func (s *Sent) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.values, value); i >= 0 {
		s.values = append(slices.Delete(s.values, i, i+1), value)
		return
	}
	s.values, s.all = append(s.values[max(len(s.values)+1-keptValues, 0):], value), nil
	for _, kept := range s.values {
		s.all = append(s.all, formsOf(kept)...)
	}
}

func (s *Sent) forms() forms {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}
