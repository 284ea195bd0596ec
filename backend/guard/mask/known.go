package mask

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Masking what is shorter would spoil replies, and show the value by where it did.
const minValue, minEncoded = 4, 8

// Known holds the spellings of values that are to be hidden, whatever their shape.
type Known []string

// With adds a value as it is, in either case, quoted, escaped, and within any base64. It leaves k as it is.
func (k Known) With(value string) Known {
	if len(value) < minValue {
		return k
	}
	marshalled, _ := json.Marshal(value)
	quoted := strconv.Quote(value)
	quoted = quoted[1 : len(quoted)-1]
	k = append(slices.Clip(k),
		value, quoted, strings.ReplaceAll(quoted, "/", `\/`), string(marshalled[1:len(marshalled)-1]), url.QueryEscape(value), url.PathEscape(value),
		// Servers echo an Origin, or the names in a CORS request, in a case of their own.
		strings.ToLower(value), strings.ToUpper(value))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			// The letters at each end depend on the bytes around the value too.
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			if encoded = encoded[(before*8+5)/6 : (before+len(value))*8/6]; len(encoded) >= minEncoded {
				k = append(k, encoded)
			}
		}
	}
	slices.Sort(k)
	return slices.Compact(k)
}

// Cover puts a star in the place of each byte of a spelling.
func (k Known) Cover(text string) string {
	var covered []byte
	for _, spelling := range k {
		if !strings.Contains(text, spelling) {
			continue
		}
		if covered == nil {
			covered = []byte(text)
		}
		Star(covered, []byte(text), []byte(spelling))
	}
	if covered == nil {
		return text
	}
	return string(covered)
}

// Star writes stars into covered wherever raw has a spelling, which may overlap itself.
func Star(covered, raw, spelling []byte) {
	for at, done := 0, 0; ; at++ {
		i := bytes.Index(raw[at:], spelling)
		if i < 0 {
			return
		}
		at += i
		for done = max(done, at); done < at+len(spelling); done++ {
			covered[done] = '*'
		}
	}
}
