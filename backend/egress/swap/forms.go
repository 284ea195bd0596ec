package swap

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// Masking what is shorter would spoil replies, and show the value by where it did.
	minValue, minEncoded = 4, 8
	keptValues           = 64
)

// forms are the spellings of some values.
type forms [][]byte

// formsOf spells a value as it is, in either case, quoted, escaped, and within any base64.
func formsOf(value string) (all forms) {
	if len(value) < minValue {
		return nil
	}
	marshalled, _ := json.Marshal(value)
	quoted := strconv.Quote(value)
	quoted = quoted[1 : len(quoted)-1]
	texts := []string{
		value, quoted, strings.ReplaceAll(quoted, "/", `\/`), string(marshalled[1 : len(marshalled)-1]), url.QueryEscape(value), url.PathEscape(value),
		// Servers echo an Origin, or the names in a CORS request, in a case of their own.
		strings.ToLower(value), strings.ToUpper(value),
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			// The letters at each end depend on the bytes around the value too.
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			if encoded = encoded[(before*8+5)/6 : (before+len(value))*8/6]; len(encoded) >= minEncoded {
				texts = append(texts, encoded)
			}
		}
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		all = append(all, []byte(text))
	}
	return all
}

// cover writes stars into masked wherever raw has a form. A mask keeps its length, so Content-Length holds.
func (f forms) cover(masked, raw []byte) {
	for _, form := range f {
		for at, done := 0, 0; ; at++ {
			i := bytes.Index(raw[at:], form)
			if i < 0 {
				break
			}
			at += i
			for done = max(done, at); done < at+len(form); done++ {
				masked[done] = '*'
			}
		}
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
